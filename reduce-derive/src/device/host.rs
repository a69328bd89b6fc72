//! The host copy: the body of a device function as the CPU runs it.
//!
//! It is the user's Rust, with each method call sent through the method's
//! [forwarder](super::forwarder), and each function that has a portable version replaced by that. Short loops are
//! [unrolled](super::unrolling).

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Block, Expr, ExprCall, ExprMethodCall, ExprPath, GenericArgument, Ident, Item, Macro,
    Signature, Token, Type, parse_quote,
};

use super::call::{is_associated, is_expect};
use super::desugar::{Matches, macro_name};
use super::expression::unwrapped;
use super::groups::Parenthesise;
use super::unrolling::unrolled;
use super::{forwarder_name, known, local, numbered, own_mark_name};
use crate::Support;

/// Turns the body of a function into its host copy. `is_unprobed` says that the function stands in a
/// trait's impl for a generic type.
pub fn rewrite_function(signature: &Signature, body: &mut Block, is_unprobed: bool) {
    // A `const fn` can call no forwarder. Lowering refuses the calls in it that would need one.
    if signature.constness.is_none() {
        HostCopy { own_name: is_unprobed.then_some(&signature.ident), changes: 0 }.rewrite(body);
    }
}

/// Turns the body of a `device_fn!` into its host copy.
pub fn rewrite_closure(body: &mut Block) {
    HostCopy { own_name: None, changes: 0 }.rewrite(body);
}

struct HostCopy<'a> {
    /// The name of a method whose calls on `self` are left as they are written. Such a call is to
    /// an inherent method that no probe has seen, or else it is recursive, which lowering refuses.
    own_name: Option<&'a Ident>,
    changes: usize,
}

impl HostCopy<'_> {
    fn rewrite(mut self, body: &mut Block) {
        self.visit_block_mut(body);
        if self.changes > 0 {
            let import = parse_quote!(#[allow(unused_imports)] use #Support::forwarders::*;);
            body.stmts.insert(0, import);
        }
    }

    fn method_call(&mut self, call: &mut ExprMethodCall) -> Option<Expr> {
        let name = call.method.clone();
        if let (Some(arity), Some(last)) = (known::closure_arity(&name), call.args.last_mut()) {
            self.replace_argument(last, arity);
        }
        let is_on_self =
            matches!(unwrapped(&call.receiver), Expr::Path(path) if path.path.is_ident("self"));
        if is_expect(call) || is_on_self && self.own_name == Some(&name) {
            return None;
        }
        self.changes += 1;
        if name == "into" && call.args.is_empty() {
            let value = unwrapped(&call.receiver);
            return Some(parse_quote!(::core::convert::Into::#name(#value)));
        }

        let (receiver, arguments) = (local("receiver"), numbered("argument", call.args.len()));
        let turbofish = &call.turbofish;
        call.args.push(parse_quote! {
            #[inline(always)] |#receiver, #(#arguments),*| #receiver.#name #turbofish(#(#arguments),*)
        });
        if known::is_standard_method(&name) {
            call.args.push(parse_quote! {
                #[inline(always)] |#receiver| (&&#Support::owner_of(#receiver)).as_written().#name
            });
        }
        if known::is_common_number_method(&name) {
            let mark = own_mark_name(&name);
            call.args.push(parse_quote!(#[inline(always)] |#receiver| #receiver.#mark().exists()));
        }
        call.method = forwarder_name(&name);
        None
    }

    /// Replaces `function` with its portable version, if it is a path that may name a float's own
    /// function with `arity` parameters. Only the function's type can tell, so the generated code
    /// chooses by that type.
    fn replace_function(&mut self, function: &mut Expr, arity: usize) {
        let Expr::Path(path) = unwrapped(function) else { return };
        let Some(marker) = portable_marker(path, arity) else { return };
        let replace = if arity == 1 {
            quote!(unary)
        } else if arity == 2 {
            quote!(binary)
        } else {
            quote!(ternary)
        };
        self.changes += 1;
        *function = parse_quote!(#Support::portable::#replace(#marker, #path));
    }

    /// Replaces a `function` that is passed as an argument with its portable version. The
    /// replacement is wrapped in a closure, because only a closure takes references of any
    /// lifetime.
    fn replace_argument(&mut self, function: &mut Expr, arity: usize) {
        let (before, items) = (self.changes, numbered("item", arity));
        self.replace_function(function, arity);
        if self.changes > before {
            *function = parse_quote!(#[inline(always)] |#(#items),*| #function(#(#items),*));
        }
    }

    /// Rewrites the first `count` arguments of `assert!` or a similar macro.
    fn assertion(&mut self, call: &mut Macro, count: usize) {
        let parser = Punctuated::<Expr, Token![,]>::parse_terminated;
        let Ok(mut arguments) = call.parse_body_with(parser) else { return };
        let (written, before) = (arguments.to_token_stream().to_string(), self.changes);
        arguments.iter_mut().for_each(|argument| Parenthesise.visit_expr_mut(argument));
        arguments.iter_mut().take(count).for_each(|argument| self.visit_expr_mut(argument));
        if self.changes > before {
            // The standard message would show the rewritten condition.
            if count == 1 && arguments.len() == 1 {
                let message = format!("assertion failed: {written}");
                let message = message.replace('{', "{{").replace('}', "}}");
                arguments.push(parse_quote!(#message));
            }
            call.tokens = arguments.into_token_stream();
        }
    }

    /// Returns the host copy of a part of a body. Only the loops within it may be unrolled.
    fn of_part(&mut self, mut part: Expr) -> Expr {
        self.expression(&mut part);
        part
    }

    fn expression(&mut self, expression: &mut Expr) {
        match expression {
            // rustc evaluates constants, and both backends get its values.
            Expr::Const(_) => return,
            Expr::Repeat(repeat) => return self.visit_expr_mut(&mut repeat.expr),
            _ => visit_mut::visit_expr_mut(self, expression),
        }
        match expression {
            Expr::MethodCall(call) => {
                if let Some(replacement) = self.method_call(call) {
                    *expression = replacement;
                }
            }
            Expr::Call(ExprCall { func, args, .. }) => {
                self.replace_function(func, args.len());
                if let Expr::Path(ExprPath { path, .. }) = unwrapped(func)
                    && let Some(arity) =
                        path.segments.last().and_then(|s| known::closure_arity(&s.ident))
                    && let Some(last) = args.last_mut()
                {
                    self.replace_argument(last, arity);
                }
            }
            _ => {}
        }
    }
}

impl VisitMut for HostCopy<'_> {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        match unrolled(expression, &mut |part| self.of_part(part)) {
            Some(unrolled) => *expression = unrolled,
            None => self.expression(expression),
        }
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        match macro_name(call).0.as_str() {
            "assert" => self.assertion(call, 1),
            "assert_eq" | "assert_ne" => self.assertion(call, 2),
            "matches" => {
                let Ok(Matches { mut value, pattern, mut guard }) = call.parse_body() else {
                    return;
                };
                for expression in guard.iter_mut().chain([&mut value]) {
                    Parenthesise.visit_expr_mut(expression);
                    self.visit_expr_mut(expression);
                }
                let guard = guard.map(|guard| quote!(if #guard));
                call.tokens = quote!(#value, #pattern #guard);
            }
            _ => {}
        }
    }

    // Items, types and generic arguments hold only constants and functions of their own.

    fn visit_item_mut(&mut self, _: &mut Item) {}

    fn visit_type_mut(&mut self, _: &mut Type) {}

    fn visit_generic_argument_mut(&mut self, _: &mut GenericArgument) {}
}

/// Returns the value that stands for the portable function which `function` may name.
pub fn portable_marker(function: &ExprPath, arity: usize) -> Option<TokenStream> {
    let name = &function.path.segments.last().expect("a path has a segment").ident;
    (is_associated(function) && known::portable_arity(name) == Some(arity))
        .then(|| quote_spanned!(name.span()=> #Support::portable::functions::#name))
}
