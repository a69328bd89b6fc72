//! Closures within device code, and functions that are passed in their place.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprClosure, Pat, Result, ReturnType, Stmt, parse_quote};

use super::body::{Body, Translated};
use super::expression::unwrapped;
use super::{is_capitalised, known, local, numbered, optional, refuse};
use crate::Support;

impl Body {
    /// Returns the shadows and the trees of the arguments in a call of `callee`.
    pub fn arguments<'a>(
        &mut self,
        callee: &syn::Ident,
        arguments: impl IntoIterator<Item = &'a Expr, IntoIter: ExactSizeIterator>,
    ) -> Result<(Vec<TokenStream>, Vec<TokenStream>)> {
        let arguments = arguments.into_iter();
        let (last, arity) = (arguments.len().wrapping_sub(1), known::closure_arity(callee));
        let splits = arguments.enumerate().map(|(position, argument)| {
            match (unwrapped(argument), arity.filter(|_| position == last)) {
                (Expr::Closure(closure), _) => self.closure(closure, None),
                // A function that is passed by name has no twin, but a closure that calls it has
                // one.
                (Expr::Path(function), Some(arity)) if self.names_function(function) => {
                    let names = numbered("item", arity);
                    self.closure(&parse_quote!(|#(#names),*| #function(#(#names),*)), None)
                }
                // Only its type tells a constructor from a constant.
                (Expr::Path(path), Some(_))
                    if !path
                        .path
                        .get_ident()
                        .is_some_and(|name| self.has_variable(name) || name == "None") =>
                {
                    let slot = self.slot(path.span());
                    let fact = self
                        .fact(quote_spanned!(path.span()=> #slot.passed_fact(&const { #path })));
                    Ok(Translated::new(quote!(#slot.at(#path)), quote!(Constant(#fact))))
                }
                _ => self.expression(argument),
            }
        });
        splits.map(|split| split.map(|split| (split.shadow, split.tree))).collect()
    }

    fn names_function(&self, path: &syn::ExprPath) -> bool {
        let last = &path.path.segments.last().expect("a path has a segment").ident;
        (last == "Some" || !is_capitalised(last))
            && !path.path.get_ident().is_some_and(|name| self.has_variable(name))
    }

    /// Translates a closure that is not the argument of a call.
    pub fn stored_closure(&mut self, closure: &ExprClosure) -> Result<Translated> {
        // Copies of a `move` closure would share its variables in the twin, but have their own in
        // Rust.
        if let Some(keyword) = closure.capture {
            return refuse(keyword, "in device code, only an argument can be `move`: drop it");
        }
        let slot = self.slot(closure.span());
        let fact = self.fact(quote!(#slot.closure_fact()));
        let Translated { shadow, tree } = self.closure(closure, Some(fact))?;
        Ok(Translated { shadow: quote!(#slot.at(#shadow)), tree })
    }

    fn closure(&mut self, closure: &ExprClosure, ty: Option<usize>) -> Result<Translated> {
        let ExprClosure { capture, inputs, output, body: value, .. } = closure;
        if let Some(keyword) = closure.asyncness {
            return refuse(keyword, "device code cannot be `async`");
        }
        // A parameter's type annotation may coerce, so the parameter is rebound by a `let`, which
        // handles that.
        let (mut parameters, mut rebindings) = (Vec::<Pat>::new(), Vec::<Stmt>::new());
        for (position, input) in inputs.iter().enumerate() {
            let Pat::Type(annotated) = input else {
                parameters.push(input.clone());
                continue;
            };
            let name = local(&format!("parameter{position}"));
            rebindings.push(parse_quote!(let #annotated = #name;));
            parameters
                .push(Pat::Type(syn::PatType { pat: parse_quote!(#name), ..annotated.clone() }));
        }
        let block = match output {
            ReturnType::Default => parse_quote!({ #(#rebindings)* #value }),
            ReturnType::Type(_, ty) => {
                let result = local("result");
                parse_quote!({ #(#rebindings)* let #result: #ty = #value; #result })
            }
        };

        let (outer_variables, outer_uses) = (self.variable_count(), self.uses.len());
        let outer_exits = std::mem::take(&mut self.exits);
        let (patterns, Translated { shadow, tree }) = self.scoped(|body| {
            let patterns = parameters.iter().map(|parameter| body.irrefutable(parameter));
            Ok((patterns.collect::<Result<Vec<_>>>()?, body.block(&block)?))
        })?;
        self.exits = outer_exits;

        let is_move = capture.is_some();
        let captured: std::collections::BTreeSet<_> =
            (self.uses[outer_uses..].iter()).filter(|&&number| number < outer_variables).collect();
        let ty = optional(ty);
        Ok(Translated::new(
            quote!(|#(#parameters),*| #output { #Support::dead(); #shadow }),
            quote!(Closure(&#Support::Closure {
                ty: #ty, captured: &[#(#captured),*], is_move: #is_move,
                parameters: &[#(#patterns),*], body: #tree,
            })),
        ))
    }
}
