//! `#[mirror]`, with which reduce-core restates other crates' code. Only the twins are kept.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::visit_mut::VisitMut;
use syn::{
    Ident, ImplItem, Item, ItemImpl, ItemTrait, Result, Token, TraitItem, Type, parse_quote,
};

use super::item::{implemented_trait, method_twins, methods, overload, twin_struct};
use super::operator::marker;
use super::originals::Originals;
use super::signature::{Function, parameter_names};
use super::{allow_lints, known, refuse};
use crate::Support;

/// The arguments of `#[mirror]`, `#[mirror(Extension)]`, `#[mirror(Extension, numbers)]` or
/// `#[mirror(Extension, numbers, First)]`.
pub struct Mirror {
    /// The trait to declare for the methods of a foreign type.
    extension: Option<Ident>,
    /// Whether a user's struct is refused, though it meets the bounds.
    is_for_numbers: bool,
    /// The trait to declare for the extension's methods on a `mirrors::Receiver`.
    first: Option<Ident>,
}

impl Parse for Mirror {
    fn parse(input: ParseStream) -> Result<Self> {
        let words = input.parse_terminated(Ident::parse, Token![,])?;
        Ok(Self {
            extension: words.first().cloned(),
            is_for_numbers: words.len() > 1,
            first: words.get(2).cloned(),
        })
    }
}

impl Mirror {
    pub fn expand(&self, item: Item) -> Result<TokenStream> {
        match (item, &self.extension) {
            (Item::Fn(function), _) => twin_struct(&function, true),
            (Item::Trait(declaration), _) => trait_of_twins(declaration),
            (Item::Impl(block), Some(name)) => self.extension(name, block),
            (Item::Impl(block), None) => {
                match implemented_trait(&block).and_then(|s| marker(&s.ident)) {
                    Some(marker) => overload(&block, &marker),
                    None => impl_of_twins(block, false),
                }
            }
            (other, _) => refuse(other, "expected a function, an `impl` block or a trait"),
        }
    }

    fn extension(&self, name: &Ident, mut block: ItemImpl) -> Result<TokenStream> {
        let parameters = [vec![quote!(Self)], parameter_names(&block.generics)].concat();
        let declared = methods(&block).map(|method| {
            Ok(Function::new(&[], &method.sig, true)?.twin_signature(&parameters, &quote!(Self)))
        });
        let declared = declared.collect::<Result<Vec<_>>>()?;
        let (generics, arguments, _) = block.generics.split_for_impl();
        let sized = (!matches!(*block.self_ty, Type::Slice(_))).then(|| quote!(: Sized));
        let allow = allow_lints();
        let declaration = quote!(#allow pub trait #name #generics #sized { #(#declared;)* });

        let first =
            self.first.as_ref().map(|first| on_receiver(first, name, &block)).transpose()?;

        block.trait_ = Some((parse_quote!(#name #arguments), Default::default()));
        let twins = impl_of_twins(block, self.is_for_numbers)?;
        Ok(quote!(#declaration #twins #first))
    }
}

/// Forwards the by-value methods of `extension`, whose `block` is for a parameter `T`.
fn on_receiver(name: &Ident, extension: &Ident, block: &ItemImpl) -> Result<TokenStream> {
    struct SelfIsT;

    impl VisitMut for SelfIsT {
        fn visit_ident_mut(&mut self, name: &mut Ident) {
            if name == "Self" {
                *name = parse_quote!(T);
            }
        }
    }

    let common = methods(block).filter(|method| known::is_common_number_method(&method.sig.ident));
    let forwards = common.map(|method| {
        let mut signature = method.sig.clone();
        SelfIsT.visit_signature_mut(&mut signature);
        let twin = Function::new(&[], &signature, true)?
            .twin_signature(&[quote!(Self), quote!(T)], &quote!(T));
        let (method, arguments) =
            (&twin.ident, twin.inputs.iter().map(|_| quote!(#Support::dead())));
        Ok(quote!(#twin { <T as #extension<T>>::#method(#(#arguments),*) }))
    });
    let (forwards, generics, allow) =
        (forwards.collect::<Result<Vec<_>>>()?, &block.generics, allow_lints());
    Ok(quote! {
        #allow pub trait #name #generics: Sized { #(#forwards)* }
        impl #generics #name<T> for #Support::mirrors::Receiver<T> where T: #Support::overload::BuiltIn {}
    })
}

fn impl_of_twins(mut block: ItemImpl, is_for_numbers: bool) -> Result<TokenStream> {
    let check = is_for_numbers.then(|| quote!(#Support::number::<Self>()?;));
    let stands_for = quote!(#Support::StandsFor::Foreign { is_for_numbers: #is_for_numbers });
    let originals = Originals::take(&mut block.attrs)?;
    let twins =
        method_twins(&block, Some(&originals), &quote!(#check), |_| Some(stands_for.clone()))?;
    block.items.retain(|item| !matches!(item, ImplItem::Fn(_)));
    block.items.extend(twins);
    Ok(quote!(#block))
}

fn trait_of_twins(mut declaration: ItemTrait) -> Result<TokenStream> {
    let parameters = [vec![quote!(Self)], parameter_names(&declaration.generics)].concat();
    for item in &mut declaration.items {
        let TraitItem::Fn(method) = item else { continue };
        let function = Function::new(&method.attrs, &method.sig, true)?;
        let signature = function.twin_signature(&parameters, &quote!(Self));
        *item = TraitItem::Verbatim(match &method.default {
            Some(body) => {
                function.twin(quote!(#signature), &function.emitter(body, &quote!(), None)?)
            }
            None => quote!(#signature;),
        });
    }
    Ok(quote!(#declaration))
}
