//! Where twins go: beside free functions, in `impl` blocks and in traits.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{
    Attribute, Block, FnArg, GenericArgument, Generics, Ident, ImplItem, ImplItemFn, Item, ItemFn,
    ItemImpl, ItemTrait, PathArguments, PathSegment, ReceiverKind, Result, ReturnType, Safety,
    Signature, TraitItem, Type, parse_quote,
};

use super::body::{Body, Parameter};
use super::operator::is_operator_trait;
use super::{allow_lints, local, refuse, twin_name};
use crate::Support;

/// The item with its twins.
pub fn expand(item: Item) -> Result<TokenStream> {
    match item {
        Item::Fn(function) => free_function(function),
        Item::Impl(block) => impl_block(block),
        Item::Trait(declaration) => trait_declaration(declaration),
        other => refuse(other, "`#[device]` goes on a function, an `impl` block or a trait"),
    }
}

/// The twins alone, for code that another crate owns.
pub fn mirror(extension: Option<Ident>, block: &ItemImpl) -> Result<TokenStream> {
    let Some(extension) = extension else { return overload(block) };
    let parameters = parameter_names(&block.generics);
    let (mut declared, mut defined) = (vec![], vec![]);
    for method in methods(block) {
        let signature = twin_signature(&method.sig, &[&[quote!(Self)], &parameters[..]].concat());
        declared.push(quote!(#signature;));
        let emitter = emitter(&method.sig, &method.block, &quote!())?;
        defined.push(twin(&[], quote!(), &twin_signature(&method.sig, &parameters), &emitter));
    }
    let (generics, arguments, where_clause) = block.generics.split_for_impl();
    let (ty, allow) = (&block.self_ty, allow_lints());
    Ok(quote! {
        #[doc(hidden)]
        #allow
        pub trait #extension #generics: Sized #where_clause { #(#declared)* }
        impl #generics #extension #arguments for #ty #where_clause { #(#defined)* }
    })
}

fn free_function(mut function: ItemFn) -> Result<TokenStream> {
    inline(&mut function.attrs);
    let ItemFn { attrs, vis, sig, block, .. } = &function;
    let (name, result, allow) = (&sig.ident, result_type(sig), allow_lints());
    let types = sig.inputs.iter().map(parameter_type);

    // The twin is also handed the function that the caller named. If that is some other
    // function, which hides this one in the value namespace alone, the call is refused.
    let mut signature = twin_signature(sig, &[quote!(__Called)]);
    signature.ident = format_ident!("on_device");
    signature.inputs.insert(0, parse_quote!(_: __Called));
    let bound = parse_quote!(__Called: ::core::ops::FnOnce(#(#types),*) -> #result);
    signature.generics.make_where_clause().predicates.push(bound);
    let check = quote!(#Support::same_function::<__Called, Self>()?;);
    let twin = twin(&[], quote!(#vis), &signature, &emitter(sig, block, &check)?);

    let inherited: Vec<_> = inherited(attrs).collect();
    Ok(quote! {
        #function
        #(#inherited)* #[doc(hidden)] #allow
        #vis struct #name<__Called> { called: ::core::marker::PhantomData<__Called> }
        #(#inherited)*
        impl<__Called> #name<__Called> { #twin }
    })
}

fn impl_block(mut block: ItemImpl) -> Result<TokenStream> {
    for item in &mut block.items {
        match item {
            ImplItem::Fn(method) => inline(&mut method.attrs),
            ImplItem::Macro(_) => return refuse(item, "`#[device]` cannot see into a macro"),
            _ => {}
        }
    }
    if implemented_trait(&block).is_some_and(|segment| is_operator_trait(&segment.ident)) {
        let overload = overload(&block)?;
        return Ok(quote!(#block #overload));
    }

    let mut twins = vec![];
    for ImplItemFn { attrs, vis, sig, block: body, .. } in methods(&block) {
        let mut signature = twin_signature(sig, &parameter_names(&block.generics));
        // A trait's method cannot gain bounds in an impl.
        if block.trait_.is_none() {
            require_reducible(&mut signature.generics, &block.generics);
        }
        twins.push(twin(attrs, quote!(#vis), &signature, &emitter(sig, body, &quote!())?));
    }
    if block.trait_.is_some() {
        twins.push(quote!(
            const __ON_DEVICE: bool = true;
        ));
    }
    block.items.extend(twins.into_iter().map(ImplItem::Verbatim));
    Ok(quote!(#block))
}

/// The traits of `core::ops` cannot hold twins, so an `Overload` impl does.
fn overload(block: &ItemImpl) -> Result<TokenStream> {
    let (Some((path, _)), Some(segment), Some(method)) =
        (&block.trait_, implemented_trait(block), methods(block).next())
    else {
        return refuse(&block.self_ty, "expected the impl of an operator");
    };
    let right = match &segment.arguments {
        PathArguments::AngleBracketed(arguments) => arguments.args.first().cloned(),
        _ => None,
    };
    let right: GenericArgument = match right {
        Some(written) => written,
        None if method.sig.inputs.len() == 1 => parse_quote!(()),
        None => parse_quote!(Self),
    };
    let on_block = inherited(&block.attrs);
    let output = match method.sig.output {
        ReturnType::Default => quote!(()),
        ReturnType::Type(..) => quote!(<Self as #path>::Output),
    };
    let (emitter, on_method) =
        (emitter(&method.sig, &method.block, &quote!())?, inherited(&method.attrs));

    let mut generics = block.generics.clone();
    require_reducible(&mut generics, &block.generics);
    let (generics, _, where_clause) = generics.split_for_impl();
    let (operator, ty, allow) = (&segment.ident, &block.self_ty, allow_lints());
    Ok(quote! {
        #allow #(#on_block)*
        impl #generics #Support::Overload<#Support::overload::#operator, #right> for #ty
        #where_clause
        {
            type Output = #output;

            #(#on_method)*
            fn twin() -> #Support::Twin { #Support::Call::<(), _>::new(#emitter).twin() }
        }
    })
}

/// Each method gets a default twin, which an impl without `#[device]` inherits: it refuses.
fn trait_declaration(mut declaration: ItemTrait) -> Result<TokenStream> {
    let (name, (_, arguments, _)) = (&declaration.ident, declaration.generics.split_for_impl());
    let parameters = [vec![quote!(Self)], parameter_names(&declaration.generics)].concat();
    let text = name.to_string();
    let refusal = quote!(#Support::host_only::<Self>(#text));

    let mut twins = vec![quote!(
        #[doc(hidden)]
        const __ON_DEVICE: bool = false;
    )];
    for item in &mut declaration.items {
        let TraitItem::Fn(method) = item else { continue };
        let emitter = match &method.default {
            // A plain impl may have overridden the provided body.
            Some(body) => {
                inline(&mut method.attrs);
                let check =
                    quote!(if !<Self as #name #arguments>::__ON_DEVICE { return #refusal; });
                emitter(&method.sig, body, &check)?
            }
            None => quote!(|_: &mut #Support::Builder| #refusal),
        };
        let mut signature = twin_signature(&method.sig, &parameters);
        signature.generics.make_where_clause().predicates.push(parse_quote!(Self: Sized));
        twins.push(twin(&method.attrs, quote!(), &signature, &emitter));
    }
    declaration.items.extend(twins.into_iter().map(TraitItem::Verbatim));
    Ok(quote!(#declaration))
}

fn twin(
    attributes: &[Attribute],
    visibility: TokenStream,
    signature: &Signature,
    emitter: &TokenStream,
) -> TokenStream {
    let (inherited, allow) = (inherited(attributes), allow_lints());
    quote! {
        #(#inherited)* #[doc(hidden)] #allow
        #visibility #signature { #Support::Call::new(#emitter) }
    }
}

/// The same parameters, and a result that carries the emitter's type. `outer` names the generic
/// parameters of the enclosing item.
fn twin_signature(original: &Signature, outer: &[TokenStream]) -> Signature {
    let mut signature = original.clone();
    signature.ident = twin_name(&original.ident);
    signature.constness = None;
    require_reducible(&mut signature.generics, &original.generics);
    for input in &mut signature.inputs {
        match input {
            FnArg::Typed(typed) => *typed.pat = parse_quote!(_),
            FnArg::Receiver(receiver) => receiver.mutability = None,
        }
    }
    let (result, own) = (result_type(original), parameter_names(&original.generics));
    signature.output =
        parse_quote!(-> #Support::Call<#result, impl #Support::Emit + use<#(#outer,)* #(#own),*>>);
    signature
}

/// A closure that lowers the function when it is called, after running `check`.
fn emitter(signature: &Signature, block: &Block, check: &TokenStream) -> Result<TokenStream> {
    if signature.asyncness.is_some() || !matches!(signature.safety, Safety::Default) {
        return refuse(&signature.ident, "a device function can be neither `async` nor `unsafe`");
    }
    let mut body = Body::default();
    let mut parameters = vec![];
    for input in &signature.inputs {
        let binding = match input {
            FnArg::Typed(typed) if matches!(*typed.ty, Type::ImplTrait(_)) => {
                return refuse(&typed.ty, "in device code, give this type parameter a name");
            }
            FnArg::Typed(typed) => (*typed.pat).clone(),
            FnArg::Receiver(_) => {
                let this = local("self");
                parse_quote!(mut #this)
            }
        };
        let ty = parameter_type(input);
        parameters.push(Parameter {
            pattern: body.pattern(&binding)?,
            binding: quote!(#binding),
            slot: quote!(#Support::slot::<#ty>()),
        });
    }
    let (name, result) = (signature.ident.to_string(), result_type(signature));
    let statements =
        body.finish(&name, &parameters, &quote!(#Support::slot::<#result>()), block)?;
    let builder = local("builder");
    Ok(quote!(|#builder: &mut #Support::Builder| { #check #statements }))
}

/// The CPU backend vectorises a reducer only if all of it is inlined into the loop.
fn inline(attributes: &mut Vec<Attribute>) {
    if !attributes.iter().any(|attribute| attribute.path().is_ident("inline")) {
        attributes.push(parse_quote!(#[allow(clippy::inline_always)]));
        attributes.push(parse_quote!(#[inline(always)]));
    }
}

/// The attributes that a twin shares with its original.
fn inherited(attributes: &[Attribute]) -> impl Iterator<Item = &Attribute> {
    attributes
        .iter()
        .filter(|attribute| ["cfg", "allow"].iter().any(|name| attribute.path().is_ident(name)))
}

fn methods(block: &ItemImpl) -> impl Iterator<Item = &ImplItemFn> {
    block.items.iter().filter_map(|item| match item {
        ImplItem::Fn(method) => Some(method),
        _ => None,
    })
}

fn implemented_trait(block: &ItemImpl) -> Option<&PathSegment> {
    block.trait_.as_ref().and_then(|(path, _)| path.segments.last())
}

fn parameter_names(generics: &Generics) -> Vec<TokenStream> {
    let types = generics.type_params().map(|parameter| &parameter.ident);
    let constants = generics.const_params().map(|parameter| &parameter.ident);
    types.chain(constants).map(|name| quote!(#name)).collect()
}

fn require_reducible(target: &mut Generics, source: &Generics) {
    for name in source.type_params().map(|parameter| &parameter.ident) {
        target.make_where_clause().predicates.push(parse_quote!(#name: ::reducible::Reducible));
    }
}

fn parameter_type(input: &FnArg) -> Type {
    match input {
        FnArg::Typed(typed) => (*typed.ty).clone(),
        FnArg::Receiver(receiver) => match &receiver.kind {
            ReceiverKind::Reference(_, _, mutability) => parse_quote!(&#mutability Self),
            ReceiverKind::Typed(_, ty) => (**ty).clone(),
            _ => parse_quote!(Self),
        },
    }
}

fn result_type(signature: &Signature) -> Type {
    match &signature.output {
        ReturnType::Default => parse_quote!(()),
        ReturnType::Type(_, ty) => (**ty).clone(),
    }
}
