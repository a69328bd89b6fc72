//! Parses and expands `device_fn!([captures] |parameter: Type| body)`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::visit_mut::VisitMut;
use syn::{
    Expr, ExprBlock, ExprClosure, ExprPath, Ident, Pat, Result, Token, bracketed, parse_quote,
    token,
};

use super::body::{Body, Parameter};
use super::expression::unwrapped;
use super::groups::Parenthesise;
use super::{allow_lints, host, local, options, refuse};
use crate::Support;

pub struct DeviceFn {
    captures: Vec<Ident>,
    closure: ExprClosure,
}

impl Parse for DeviceFn {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut captures = vec![];
        if input.peek(token::Bracket) {
            let list;
            bracketed!(list in input);
            captures.extend(list.parse_terminated(capture, Token![,])?);
        }
        let mut closure = input.parse()?;
        Parenthesise.visit_expr_closure_mut(&mut closure);
        input.parse::<Option<Token![,]>>()?;
        Ok(Self { captures, closure })
    }
}

fn capture(input: ParseStream) -> Result<Ident> {
    let written: Expr = input.parse()?;
    match unwrapped(&written) {
        Expr::Path(ExprPath { path, .. }) if path.segments.len() == 1 && !path.is_ident("self") => {
            path.require_ident().cloned()
        }
        _ => refuse(
            &written,
            "a capture is a variable: bind this first, as in `let limit = self.limit;` or `let this = *self;`",
        ),
    }
}

impl DeviceFn {
    /// Expands to a host closure and its twin. The captures become a first parameter, which leaves
    /// both closures zero-sized.
    pub fn expand(&self) -> Result<TokenStream> {
        let Self { captures, closure: ExprClosure { inputs, output, body: value, .. } } = self;
        let (Some(Pat::Type(input)), 1) = (inputs.first(), inputs.len()) else {
            return refuse(
                &self.closure,
                "write one parameter with its type, as in `|x: f32| ..` or `|(a, b): (f32, f32)| ..`",
            );
        };
        // Pairs nest, so there can be any number of captures.
        let (seen, held) = captures.iter().rfold((quote!(()), quote!(())), |(seen, held), name| {
            let capture = quote_spanned! {name.span()=>
                { use #Support::capture::*; (&&#Support::Captured(&#name)).capture() }
            };
            (quote!((#name, #seen)), quote!((#capture, #held)))
        });
        let [environment, result, emitter] = ["environment", "result", "emitter"].map(local);

        let mut body = Body::default();
        body.has_captures = true;
        let (binding, ty) = (&input.pat, &input.ty);
        let parameters = [
            Parameter {
                pattern: body.irrefutable(&parse_quote!(&#seen))?,
                binding: seen.clone(),
                slot: quote!(#environment.seen()),
                ty: quote!(#environment.ty().borrowed()),
            },
            Parameter {
                binding: quote!(#binding),
                pattern: body.irrefutable(binding)?,
                slot: quote!(#Support::slot::<#ty>()),
                ty: quote!(#Support::slot::<#ty>().ty()),
            },
        ];
        let mut block = match &**value {
            Expr::Block(ExprBlock { label: None, block, .. }) => block.clone(),
            other => parse_quote!({ #other }),
        };
        let statements = body.finish("closure", &parameters, &quote!(#result), &block)?;
        host::rewrite_closure(&mut block);

        let (allow, inline) = (allow_lints(), options::inline());
        Ok(quote! {
            #Support::device_fn(
                #held,
                #inline |#seen, #input| #output #block,
                |#environment, #result| {
                    #allow
                    let #emitter = { #statements };
                    #emitter
                },
            )
        })
    }
}
