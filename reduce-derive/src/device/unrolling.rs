//! Writes out the turns of short loops in the host copy of an optimised build, so that the CPU can vectorise across items.
//!
//! That is done for an innermost loop over an array or a constant range, if it has a call and no early exit. The compiler itself unrolls
//! one with no call. reduce-core's `unrolling` module tells by types whether a loop is short.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::visit::{self, Visit};
use syn::{Expr, ExprForLoop, ExprMethodCall, Item, Lifetime, UnOp, parse_quote};

use super::expression::unwrapped;
use super::{is_capitalised, local, options};
use crate::Support;

const MAX_TURNS: usize = 16;

/// The methods that start an iterator over an array, and those that make one of a constant length from another.
const STARTS: [&str; 3] = ["iter", "iter_mut", "into_iter"];
const ADAPTORS: [&str; 6] = ["cloned", "copied", "enumerate", "rev", "skip", "zip"];

/// Returns the unrolled form of `expression`, if it has one. `rewrite` makes the host copy of each part of it.
pub fn unrolled(expression: &Expr, rewrite: &mut dyn FnMut(Expr) -> Expr) -> Option<Expr> {
    match expression {
        _ if !options::optimises() => None,
        Expr::ForLoop(each) if each.attrs.is_empty() && each.label.is_none() => {
            for_loop(each, rewrite)
        }
        Expr::MethodCall(call) if call.attrs.is_empty() => terminal(call, rewrite),
        _ => None,
    }
}

fn for_loop(
    ExprForLoop { pat, expr, body, .. }: &ExprForLoop,
    rewrite: &mut dyn FnMut(Expr) -> Expr,
) -> Option<Expr> {
    let (length, body) = (length_of(expr).or_else(|| probed(expr))?, parse_quote!(#body));
    if !suits(&body) {
        return None;
    }
    let (source, body) = (rewrite((**expr).clone()), rewrite(body));
    let (items, own_length, done) =
        (local("items"), local("length"), Lifetime::new("'__done", Span::mixed_site()));
    let turn = quote! {
        let ::core::option::Option::Some(#pat) = ::core::iter::Iterator::next(&mut #items) else { break #done };
        #body
    };
    let turns = std::iter::repeat_n(turn, MAX_TURNS);
    Some(parse_quote! {{
        #[allow(warnings, unused, clippy::all, clippy::pedantic)]
        let () = match (#length, ::core::iter::IntoIterator::into_iter(#source)) {
            (#own_length, mut #items) => #done: {
                if #own_length.is_short(&#items) { #({ #turns })* } else { for #pat in #items #body }
            }
        };
    }})
}

/// Unrolls `fold`, or `sum` or `product` after `map`.
fn terminal(call: &ExprMethodCall, rewrite: &mut dyn FnMut(Expr) -> Expr) -> Option<Expr> {
    let ExprMethodCall { method, turbofish, .. } = call;
    let (with_closure, end) = match (method.to_string().as_str(), unwrapped(&call.receiver)) {
        ("fold", _) => (call, quote!()),
        ("sum" | "product", Expr::MethodCall(map))
            if map.method == "map" && call.args.is_empty() =>
        {
            (map, quote!(.#method #turbofish()))
        }
        _ => return None,
    };
    let ExprMethodCall { receiver, method, turbofish: None, args, .. } = with_closure else {
        return None;
    };
    let (length, Expr::Closure(closure)) = (length_of(receiver)?, args.last()?) else {
        return None;
    };
    if !suits(&closure.body) || !closure.attrs.is_empty() {
        return None;
    }
    let (source, mut arguments) = (
        rewrite(unwrapped(receiver).clone()),
        Vec::from_iter(args.iter().cloned().map(&mut *rewrite)),
    );
    let closure = arguments.pop();
    // Anything but an array may have methods of its own with these names, so it keeps its forwarders.
    let as_written = rewrite(Expr::MethodCall(call.clone()));
    Some(parse_quote! {
        match #length.is_constant() {
            true => #length.wrap(#source).#method(#(#arguments,)* #[inline(always)] #closure) #end,
            false => #as_written,
        }
    })
}

/// Returns code that tells whether the length of an iterator is constant, if it may be.
fn length_of(iterator: &Expr) -> Option<TokenStream> {
    let is_among =
        |call: &ExprMethodCall, names: &[&str]| names.iter().any(|name| call.method == name);
    match unwrapped(iterator) {
        Expr::Range(range) if range.start.as_deref().is_some_and(is_constant) => {
            match unwrapped(range.end.as_ref()?) {
                Expr::MethodCall(call) if call.method == "len" => probed(&call.receiver),
                end => is_constant(end).then(constant),
            }
        }
        Expr::MethodCall(call) if is_among(call, &STARTS) => probed(&call.receiver),
        Expr::MethodCall(call) if is_among(call, &ADAPTORS) => length_of(&call.receiver),
        _ => None,
    }
}

/// Returns code that tells whether a value is an array, unless evaluating it twice might have an effect.
fn probed(value: &Expr) -> Option<TokenStream> {
    match unwrapped(value) {
        Expr::Array(_) => Some(constant()),
        Expr::Reference(reference) => probed(&reference.expr),
        place => is_place(place).then(|| quote!(#Support::unrolling::probe(&#place).length())),
    }
}

fn constant() -> TokenStream {
    quote!(#Support::unrolling::Constant)
}

fn is_place(value: &Expr) -> bool {
    match unwrapped(value) {
        Expr::Path(_) => true,
        Expr::Field(field) => is_place(&field.base),
        Expr::Unary(unary) => matches!(unary.op, UnOp::Deref(_)) && is_place(&unary.expr),
        Expr::Index(index) => {
            is_place(&index.expr) && matches!(unwrapped(&index.index), Expr::Path(_) | Expr::Lit(_))
        }
        _ => false,
    }
}

fn is_constant(value: &Expr) -> bool {
    match unwrapped(value) {
        Expr::Lit(_) => true,
        Expr::Path(path) => {
            path.path.segments.last().is_some_and(|segment| is_capitalised(&segment.ident))
        }
        Expr::Binary(binary) => is_constant(&binary.left) && is_constant(&binary.right),
        Expr::Cast(cast) => is_constant(&cast.expr),
        Expr::Unary(unary) => is_constant(&unary.expr),
        _ => false,
    }
}

/// Returns whether the body of a loop has a call, and has no jump, no other loop and no item.
fn suits(body: &Expr) -> bool {
    #[derive(Default)]
    struct Contents {
        has_call: bool,
        is_unsuited: bool,
    }

    impl Visit<'_> for Contents {
        fn visit_expr(&mut self, expression: &Expr) {
            match expression {
                Expr::Call(_) | Expr::MethodCall(_) => self.has_call = true,
                Expr::Break(_) | Expr::Continue(_) | Expr::Return(_) | Expr::Try(_) => {
                    self.is_unsuited = true
                }
                // An inner loop by an iterator has a closure.
                Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_) | Expr::Closure(_) => {
                    self.is_unsuited = true
                }
                _ => {}
            }
            visit::visit_expr(self, expression);
        }

        fn visit_item(&mut self, _: &Item) {
            self.is_unsuited = true;
        }
    }

    let mut contents = Contents::default();
    contents.visit_expr(body);
    contents.has_call && !contents.is_unsuited
}
