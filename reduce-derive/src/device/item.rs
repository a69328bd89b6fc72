//! Places twins and forwarders beside free functions, in `impl` blocks and in traits.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::visit_mut::VisitMut;
use syn::{
    Attribute, GenericArgument, Ident, ImplItem, ImplItemFn, Item, ItemFn, ItemImpl, ItemTrait,
    PathArguments, PathSegment, Result, TraitItem, Type, Visibility, parse_quote,
};

use super::groups::Parenthesise;
use super::operator::marker;
use super::originals::Originals;
use super::signature::{
    Function, inherited, parameter_names, parameter_type, require_reducible, result_type,
};
use super::{allow_lints, forwarder, host, known, mark, options, outranking, refuse};
use crate::Support;

/// Returns the item with its twins.
pub fn expand(mut item: Item) -> Result<TokenStream> {
    Parenthesise.visit_item_mut(&mut item);
    match item {
        Item::Fn(mut function) => {
            let container = twin_struct(&function, false)?;
            inline(&mut function.attrs);
            host::rewrite_function(&function.sig, &mut function.block, false);
            Ok(quote!(#function #container))
        }
        Item::Impl(block) => impl_block(block),
        Item::Trait(declaration) => trait_declaration(declaration),
        Item::Struct(syn::ItemStruct { ref ident, ref mut attrs, .. })
        | Item::Enum(syn::ItemEnum { ref ident, ref mut attrs, .. }) => {
            mark::mark(ident, attrs).map(|()| quote!(#item))
        }
        other => {
            refuse(other, "`#[device]` goes on a function, an `impl` block, a trait or a type")
        }
    }
}

/// Returns the struct that has a free function's name and holds its twin.
pub fn twin_struct(original: &ItemFn, is_mirror: bool) -> Result<TokenStream> {
    let ItemFn { attrs, vis, sig, block, .. } = original;
    if let Some(receiver) = sig.receiver() {
        return refuse(receiver, "put `#[device]` on the whole `impl` block");
    }
    let function = Function::new(attrs, sig, is_mirror)?;
    let (name, result, allow) = (&sig.ident, result_type(sig), allow_lints());
    let types = function.signature.inputs.iter().map(parameter_type);

    // The twin is also handed the function that the caller named. If that is some other
    // function, which hides this one in the value namespace alone, the call is refused.
    let mut signature = function.twin_signature(&[quote!(__Called)], &quote!(()));
    signature.ident = format_ident!("on_device");
    signature.inputs.insert(0, parse_quote!(_: __Called));
    let bound = parse_quote!(__Called: ::core::ops::FnOnce(#(#types),*) -> #result);
    signature.generics.make_where_clause().predicates.push(bound);
    let (text, original) = (name.to_string(), function.instance(&function.name_with_generics()));
    let check = match is_mirror {
        true => quote! {
            #Support::expect_standard_function::<__Called>(#text, &[#Support::function_id(&#original)])?;
        },
        false => quote!(#Support::expect_device_function::<__Called, _>(&#original)?;),
    };
    let twin = function.twin(quote!(#vis #signature), &function.emitter(block, &check, None)?);

    let inherited: Vec<_> = inherited(attrs).collect();
    // The twin names the function, which must not count as a use of a deprecated one.
    let is_deprecated = attrs.iter().any(|attribute| attribute.path().is_ident("deprecated"));
    let allow_deprecated = is_deprecated.then(|| quote!(#[allow(deprecated)]));
    Ok(quote! {
        #(#inherited)* #[doc(hidden)] #allow
        #vis struct #name<__Called> { called: ::core::marker::PhantomData<__Called> }
        #(#inherited)* #allow_deprecated
        impl<__Called> #name<__Called> { #twin }
    })
}

/// Removes `#[__host]`, with which this library marks a trait's method that gets no twin.
fn take_host_mark(attributes: &mut Vec<Attribute>) -> bool {
    attributes.extract_if(.., |attribute| attribute.path().is_ident("__host")).count() > 0
}

fn impl_block(mut block: ItemImpl) -> Result<TokenStream> {
    for item in &mut block.items {
        match item {
            ImplItem::Fn(method) => match take_host_mark(&mut method.attrs) {
                true => *item = ImplItem::Verbatim(quote!(#method)),
                false => inline(&mut method.attrs),
            },
            ImplItem::Macro(_) => return refuse(item, "`#[device]` cannot see into a macro"),
            _ => {}
        }
    }
    let concrete = outranking::concrete(&block.self_ty, &block.generics);
    let (mut members, mut beside, mut probe) = (vec![], quote!(), None);
    match implemented_trait(&block)
        .map(|segment| &segment.ident)
        .map(|name| (name, marker(name), known::instead_of_trait(name)))
    {
        None => members = inherent_members(&block, &quote!(Self))?,
        Some((name, Some(marker), _)) => {
            beside = overload(&block, &marker)?;
            if name == "Ord" && has_arguments(&block.self_ty) {
                beside.extend(order_of_generic_type(&block)?);
            }
            // Clippy does not recognise `Some(self.cmp(other))` in the host copy.
            block.attrs.push(parse_quote!(#[allow(clippy::non_canonical_partial_ord_impl)]));
        }
        Some((name, ..)) if known::needs_no_twin(name) => {}
        Some((name, _, Some(instead))) => {
            return refuse(name, &format!("device code cannot use `{name}`: {instead}"));
        }
        Some(_) => (members, probe) = trait_members(&block, concrete.as_ref())?,
    }

    let is_parameter = block.generics.type_params().any(|parameter| {
        matches!(&*block.self_ty, Type::Path(name) if name.path.is_ident(&parameter.ident))
    });
    let is_unprobed = block.trait_.is_some() && concrete.is_none() && !is_parameter;
    for item in &mut block.items {
        if let ImplItem::Fn(method) = item {
            host::rewrite_function(&method.sig, &mut method.block, is_unprobed);
        }
    }
    block.items.extend(members);
    Ok(match probe {
        // The probe stands outside the impl, because even a module within the impl would see its
        // trait.
        Some(probe) => quote!(const _: () = { #probe #block };),
        None => quote!(#block #beside),
    })
}

/// Returns the twins and the forwarders for an inherent impl. Its methods belong to `owner`.
fn inherent_members(block: &ItemImpl, owner: &TokenStream) -> Result<Vec<ImplItem>> {
    let mut members = method_twins(block, None, &quote!(), |_| None)?;
    for ImplItemFn { attrs, vis, sig, .. } in methods(block) {
        if sig.ident == "into" && sig.receiver().is_some() && sig.inputs.len() == 1 {
            return refuse(&sig.ident, "in device code, `into` is that of `Into`: rename this");
        }
        let function = Function::new(attrs, sig, false)?;
        members.push(ImplItem::Verbatim(forwarder::direct(&function, vis, owner)));
        members.push(ImplItem::Verbatim(outranking::own_mark(&function, vis)));
    }
    Ok(members)
}

/// Returns the twins for an impl of a device trait, with its list of the methods that are
/// outranked, and the probe which that list needs beside the impl. Only a `concrete` type can be
/// probed.
fn trait_members(
    block: &ItemImpl,
    concrete: Option<&Type>,
) -> Result<(Vec<ImplItem>, Option<TokenStream>)> {
    let (path, _) = block.trait_.as_ref().expect("it implements a trait");
    if let Type::Reference(_) = *block.self_ty
        && let Some(method) =
            methods(block).find(|method| forwarder::yields_to_numbers(&method.sig))
    {
        let reason =
            "numbers have a method of this name: implement it for the type behind the reference";
        return refuse(&method.sig.ident, reason);
    }
    let owner = quote!(<Self as #path>);
    let mut members = method_twins(block, None, &quote!(), |method| Some(method.of_trait(&owner)))?;
    members.push(parse_quote!(
        const __ON_DEVICE: bool = true;
    ));

    // Generic methods are left out, because the probe could not infer their parameters.
    let mut names = vec![];
    for ImplItemFn { attrs, sig, .. } in methods(block) {
        let generics = Function::new(attrs, sig, false)?.signature.generics;
        if sig.receiver().is_some()
            && parameter_names(&generics).is_empty()
            && !names.contains(&sig.ident)
        {
            names.push(sig.ident.clone());
        }
    }
    let Some(ty) = concrete.filter(|_| !names.is_empty()) else { return Ok((members, None)) };
    let probed: Vec<_> = names.iter().map(|name| (quote!(#ty), name.clone())).collect();
    let (found, texts) = (outranking::probe(&probed), names.iter().map(Ident::to_string));
    let allow = allow_lints();
    members.push(parse_quote!(
        const __OUTRANKED: &'static [(&'static str, bool)] = __PROBED;
    ));
    let probe =
        quote!(#allow const __PROBED: &[(&str, bool)] = &#Support::named([#(#texts),*], #found););
    Ok((members, Some(probe)))
}

/// Returns an inherent twin of `cmp`, for a type whose generics keep it from listing its overloads.
fn order_of_generic_type(block: &ItemImpl) -> Result<TokenStream> {
    let mut inherent = ItemImpl { trait_: None, ..block.clone() };
    let vis: Visibility = parse_quote!(pub);
    inherent.items = vec![ImplItem::Fn(ImplItemFn { vis, ..only_method(block)?.clone() })];
    let (path, _) = block.trait_.as_ref().expect("it implements `Ord`");
    inherent.items = inherent_members(&inherent, &quote!(<Self as #path>))?;
    Ok(quote!(#inherent))
}

fn has_arguments(ty: &Type) -> bool {
    matches!(ty, Type::Path(name) if name.path.segments.iter().any(|segment| !segment.arguments.is_empty()))
}

/// Returns the twins of an impl's methods, to be added to that impl. Each runs `check` first. Only a
/// mirror has `originals`.
pub fn method_twins(
    block: &ItemImpl,
    originals: Option<&Originals>,
    check: &TokenStream,
    stands_for: impl Fn(&Function) -> Option<TokenStream>,
) -> Result<Vec<ImplItem>> {
    let is_mirror = originals.is_some();
    let twins = methods(block).map(|ImplItemFn { attrs, vis, sig, block: body, .. }| {
        let function = Function::new(attrs, sig, is_mirror)?;
        let mut signature =
            function.twin_signature(&parameter_names(&block.generics), &quote!(Self));
        // A trait's method cannot gain bounds in an impl.
        if block.trait_.is_none() && !is_mirror {
            require_reducible(&mut signature.generics, &block.generics);
        }
        let emitter = function.emitter(body, check, stands_for(&function))?;
        let is_original = originals.and_then(|originals| originals.test(&function));
        let head = quote!(#vis #signature);
        Ok(ImplItem::Verbatim(function.twin_with_originals(head, &emitter, is_original)))
    });
    twins.collect()
}

/// Returns the `Overload` impl that holds an operator's twin, because the traits of `core` cannot
/// hold it.
pub fn overload(block: &ItemImpl, marker: &Ident) -> Result<TokenStream> {
    let segment = implemented_trait(block).expect("only a trait has a marker");
    let method = only_method(block)?;
    let right = match &segment.arguments {
        PathArguments::AngleBracketed(arguments) => arguments.args.first().cloned(),
        _ => None,
    };
    let right: GenericArgument = match right {
        Some(written) => written,
        None if method.sig.inputs.len() == 1 => parse_quote!(()),
        None => parse_quote!(Self),
    };
    let output = block.items.iter().find_map(|item| match item {
        ImplItem::Type(output) => Some(output.ty.clone()),
        _ => None,
    });
    let output = output.unwrap_or_else(|| parse_quote!(()));
    let emitter = Function::new(&method.attrs, &method.sig, false)?.emitter(
        &method.block,
        &quote!(),
        None,
    )?;
    let (on_block, on_method) = (inherited(&block.attrs), inherited(&method.attrs));

    let mut generics = block.generics.clone();
    require_reducible(&mut generics, &block.generics);
    let (generics, _, where_clause) = generics.split_for_impl();
    let (ty, allow) = (&block.self_ty, allow_lints());
    Ok(quote! {
        #allow #(#on_block)*
        impl #generics #Support::Overload<#Support::overload::#marker, #right> for #ty
        #where_clause
        {
            type Output = #output;

            #(#on_method)*
            fn twin() -> #Support::Twin { #Support::Call::<(), _>::new(#emitter).twin() }
        }
    })
}

/// Returns the required method of a standard trait's impl. Device code derives the trait's other
/// methods from that one.
fn only_method(block: &ItemImpl) -> Result<&ImplItemFn> {
    let required = |method: &&ImplItemFn| {
        !["ne", "lt", "le", "gt", "ge", "min", "max", "clamp"].iter().any(|n| method.sig.ident == n)
    };
    match (methods(block).find(required), methods(block).find(|method| !required(method))) {
        (_, Some(provided)) => {
            refuse(&provided.sig.ident, "in device code, leave this method to its default")
        }
        (Some(method), None) => Ok(method),
        (None, None) => refuse(&block.self_ty, "this impl lacks its method"),
    }
}

/// Expands a device trait. Each method gets a default twin that refuses to run, which an impl
/// without `#[device]` inherits.
fn trait_declaration(mut declaration: ItemTrait) -> Result<TokenStream> {
    let (name, (_, arguments, _)) = (&declaration.ident, declaration.generics.split_for_impl());
    let parameters = [vec![quote!(Self)], parameter_names(&declaration.generics)].concat();
    let text = name.to_string();
    let refusal = quote!(#Support::host_only::<Self>(#text));

    let owner = quote!(<Self as #name #arguments>);

    let mut twins = vec![quote! {
        #[doc(hidden)]
        const __ON_DEVICE: bool = false;
        #[doc(hidden)]
        const __OUTRANKED: &'static [(&'static str, bool)] = &[];
    }];
    let mut signatures = vec![];
    for item in &mut declaration.items {
        let TraitItem::Fn(method) = item else { continue };
        if take_host_mark(&mut method.attrs) {
            continue;
        }
        let function = Function::new(&method.attrs, &method.sig, false)?;
        let mut signature = function.twin_signature(&parameters, &quote!(Self));
        let predicates = &mut signature.generics.make_where_clause().predicates;
        // The bound is added only where it is needed, so that a slice can implement the trait and
        // have twins.
        if function.needs_size() {
            predicates.push(parse_quote!(Self: Sized));
        }
        let emitter = match &method.default {
            // A plain impl may have overridden the provided body.
            Some(body) => {
                predicates.push(parse_quote!(Self: #Support::Value));
                let check = quote!(if !#owner::__ON_DEVICE { return #refusal; });
                function.emitter(body, &check, Some(function.of_trait(&owner)))?
            }
            None => quote!(|| #refusal),
        };
        twins.push(function.twin(quote!(#signature), &emitter));
        twins.push(forwarder::of_trait(&function, &owner));
        signatures.push(function.signature);
        if let Some(body) = &mut method.default {
            inline(&mut method.attrs);
            host::rewrite_function(&method.sig, body, false);
        }
    }
    let supertrait = forwarder::add_supertrait(&mut declaration, &signatures);
    declaration.items.extend(twins.into_iter().map(TraitItem::Verbatim));
    Ok(quote!(#declaration #supertrait))
}

/// Marks a function for inlining, unless it has an `inline` attribute already.
fn inline(attributes: &mut Vec<Attribute>) {
    if !attributes.iter().any(|attribute| attribute.path().is_ident("inline")) {
        attributes.push(parse_quote!(#[allow(clippy::inline_always)]));
        let inline = options::inline();
        attributes.push(parse_quote!(#inline));
    }
}

pub fn methods(block: &ItemImpl) -> impl Iterator<Item = &ImplItemFn> {
    block.items.iter().filter_map(|item| match item {
        ImplItem::Fn(method) => Some(method),
        _ => None,
    })
}

pub fn implemented_trait(block: &ItemImpl) -> Option<&PathSegment> {
    block.trait_.as_ref().and_then(|(path, _)| path.segments.last())
}
