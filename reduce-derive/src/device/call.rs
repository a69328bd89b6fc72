//! Calls of functions, methods and constructors.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Expr, ExprCall, ExprMethodCall, ExprPath, Index, Result};

use super::body::{Body, Split};
use super::expression::unwrapped;
use super::{is_capitalised, refuse, twin_name};

/// The types that capitalisation does not tell from modules.
const LOWERCASE_TYPES: [&str; 17] = [
    "bool", "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize",
    "f16", "bf16", "f32", "f64",
];

impl Body {
    pub fn method_call(&mut self, call: &ExprMethodCall) -> Result<Split> {
        let (shadows, trees) = self.expressions([&*call.receiver].into_iter().chain(&call.args))?;
        let (receiver, arguments) = (&shadows[0], &shadows[1..]);
        let (twin, turbofish) = (twin_name(&call.method), &call.turbofish);
        let shadow = quote!(#receiver.#twin #turbofish(#(#arguments),*));
        Ok(self.twin_call(shadow, call.method.span(), &trees))
    }

    pub fn call(&mut self, call: &ExprCall) -> Result<Split> {
        let Expr::Path(function) = unwrapped(&call.func) else {
            return refuse(&call.func, "device code calls a function by its name");
        };
        let (arguments, trees) = self.expressions(&call.args)?;
        let mut twin = function.clone();
        let last = twin.path.segments.last_mut().expect("a path has a segment");
        let span = last.ident.span();

        if let ("Some", [tree]) = (last.ident.to_string().as_str(), &trees[..]) {
            let (shadow, ty) = self.typed(quote!(#function(#(#arguments)*)), span);
            Ok(Split::new(shadow, quote!(Some(#ty, &#tree))))
        } else if is_capitalised(&last.ident) {
            // Written with braces, which only a constructor accepts.
            let positions = (0..trees.len()).map(Index::from);
            Ok(self.positional(quote!(#function { #(#positions: #arguments),* }), span, &trees))
        } else if is_associated(function) {
            last.ident = twin_name(&last.ident);
            Ok(self.twin_call(quote!(#twin(#(#arguments),*)), span, &trees))
        } else {
            // A free function's twin lives in a struct of the same name, so `use` imports both.
            let turbofish = std::mem::take(&mut last.arguments);
            let shadow =
                quote_spanned!(span=> #twin::on_device #turbofish(#function, #(#arguments),*));
            Ok(self.twin_call(shadow, span, &trees))
        }
    }

    fn twin_call(&mut self, shadow: TokenStream, span: Span, arguments: &[TokenStream]) -> Split {
        let slot = self.slot(span);
        let fact = self.fact(quote!(#slot.callee_fact()));
        Split::new(quote!(#slot.call(#shadow)), quote!(Call(#fact, &[#(#arguments),*])))
    }
}

/// Whether the function belongs to a type or a trait rather than to a module.
fn is_associated(function: &ExprPath) -> bool {
    function.qself.is_some()
        || function.path.segments.iter().nth_back(1).is_some_and(|owner| {
            is_capitalised(&owner.ident) || LOWERCASE_TYPES.iter().any(|ty| owner.ident == ty)
        })
}
