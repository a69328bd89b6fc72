//! `#[mirror]`, with which reduce-core restates other crates' code. Only the twins are kept.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{
    Ident, ImplItem, Item, ItemImpl, ItemTrait, Result, Token, TraitItem, Type, parse_quote,
};

use super::item::{holder, implemented_trait, method_twins, methods, overload};
use super::operator::marker;
use super::signature::{Function, parameter_names};
use super::{allow_lints, refuse};
use crate::Support;

/// `#[mirror]`, `#[mirror(Extension)]` or `#[mirror(Extension, numbers)]`.
pub struct Mirror {
    /// The trait to declare for the methods of a foreign type.
    extension: Option<Ident>,
    /// Whether a user's struct is refused, though it meets the bounds.
    is_for_numbers: bool,
}

impl Parse for Mirror {
    fn parse(input: ParseStream) -> Result<Self> {
        let words = input.parse_terminated(Ident::parse, Token![,])?;
        Ok(Self { extension: words.first().cloned(), is_for_numbers: words.len() > 1 })
    }
}

impl Mirror {
    pub fn expand(&self, item: Item) -> Result<TokenStream> {
        match (item, &self.extension) {
            (Item::Fn(function), _) => holder(&function, true),
            (Item::Trait(declaration), _) => trait_of_twins(declaration),
            (Item::Impl(block), Some(name)) => self.extension(name, block),
            (Item::Impl(block), None) => {
                match implemented_trait(&block).and_then(|s| marker(&s.ident)) {
                    Some(marker) => overload(&block, &marker),
                    None => impl_of_twins(block, &quote!()),
                }
            }
            (other, _) => refuse(other, "expected a function, an `impl` block or a trait"),
        }
    }

    fn extension(&self, name: &Ident, mut block: ItemImpl) -> Result<TokenStream> {
        let parameters = [vec![quote!(Self)], parameter_names(&block.generics)].concat();
        let declared = methods(&block)
            .map(|method| Ok(Function::new(&[], &method.sig, true)?.twin_signature(&parameters)));
        let declared = declared.collect::<Result<Vec<_>>>()?;
        let (generics, arguments, _) = block.generics.split_for_impl();
        let sized = (!matches!(*block.self_ty, Type::Slice(_))).then(|| quote!(: Sized));
        let allow = allow_lints();
        let declaration = quote!(#allow pub trait #name #generics #sized { #(#declared;)* });

        block.trait_ = Some((parse_quote!(#name #arguments), Default::default()));
        let check = self.is_for_numbers.then(|| quote!(#Support::number::<Self>()?;));
        let twins = impl_of_twins(block, &quote!(#check))?;
        Ok(quote!(#declaration #twins))
    }
}

fn impl_of_twins(mut block: ItemImpl, check: &TokenStream) -> Result<TokenStream> {
    let twins = method_twins(&block, true, check)?;
    block.items.retain(|item| !matches!(item, ImplItem::Fn(_)));
    block.items.extend(twins.into_iter().map(ImplItem::Verbatim));
    Ok(quote!(#block))
}

fn trait_of_twins(mut declaration: ItemTrait) -> Result<TokenStream> {
    let parameters = [vec![quote!(Self)], parameter_names(&declaration.generics)].concat();
    for item in &mut declaration.items {
        let TraitItem::Fn(method) = item else { continue };
        let function = Function::new(&method.attrs, &method.sig, true)?;
        let signature = function.twin_signature(&parameters);
        *item = TraitItem::Verbatim(match &method.default {
            Some(body) => function.twin(quote!(#signature), &function.emitter(body, &quote!())?),
            None => quote!(#signature;),
        });
    }
    Ok(quote!(#declaration))
}
