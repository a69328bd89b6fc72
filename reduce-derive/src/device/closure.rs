//! `device_fn!([captures] |parameter: Type| body)`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{ExprClosure, Ident, Pat, Result, Token, bracketed, parse_quote, token};

use super::body::{Body, Parameter};
use super::{allow_lints, local, refuse};
use crate::Support;

pub struct Closure {
    captures: Vec<Ident>,
    closure: ExprClosure,
}

impl Parse for Closure {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut captures = vec![];
        if input.peek(token::Bracket) {
            let list;
            bracketed!(list in input);
            captures.extend(list.parse_terminated(Ident::parse, Token![,])?);
        }
        let closure = input.parse()?;
        input.parse::<Option<Token![,]>>()?;
        Ok(Self { captures, closure })
    }
}

impl Closure {
    /// The captures become a first parameter, which leaves both closures zero-sized.
    pub fn expand(&self) -> Result<TokenStream> {
        let Self { captures, closure: ExprClosure { inputs, output, body: value, .. } } = self;
        let (Some(Pat::Type(input)), 1) = (inputs.first(), inputs.len()) else {
            return refuse(&self.closure, "write one parameter with its type, as in `|x: f32| ..`");
        };
        let captured: Pat = parse_quote!(&(#(#captures,)*));
        let [builder, environment, result, emitter] =
            ["builder", "environment", "result", "emitter"].map(local);

        let mut body = Body::default();
        let (binding, ty) = (&input.pat, &input.ty);
        let parameters = [
            Parameter {
                binding: quote!(#captured),
                pattern: body.pattern(&captured)?,
                slot: quote!(#environment.borrowed()),
            },
            Parameter {
                binding: quote!(#binding),
                pattern: body.pattern(binding)?,
                slot: quote!(#Support::slot::<#ty>()),
            },
        ];
        let statements =
            body.finish("closure", &parameters, &quote!(#result), &parse_quote!({ #value }))?;

        let allow = allow_lints();
        Ok(quote! {
            #Support::device_fn(
                (#(#captures,)*),
                #[inline(always)] #[allow(unused_braces)] |#captured, #input| #output { #value },
                |#builder, #environment, #result| {
                    #allow
                    let #emitter = { #statements };
                    #emitter
                },
            )
        })
    }
}
