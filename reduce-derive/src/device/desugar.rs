//! Rewrites expressions in terms of simpler ones, much as rustc does.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, ExprForLoop, ExprRange, Macro, Pat, RangeLimits, Result, Token};

use super::expression::unwrapped;
use super::{local, refuse};
use crate::Support;

/// Returns the simpler form of `expression`, or `None` if it is translated as it is.
pub fn desugar(expression: &Expr) -> Result<Option<Expr>> {
    let tokens = match expression {
        Expr::Try(attempt) => {
            let (option, value) = (&attempt.expr, local("value"));
            quote_spanned! {attempt.question_token.span=>
                match #option {
                    ::core::option::Option::Some(#value) => #value,
                    _ => return None,
                }
            }
        }
        Expr::ForLoop(each) if !is_bounded_range(&each.expr) => for_each(each),
        Expr::Range(range) => range_value(range)?,
        Expr::Assign(assign)
            if members(&assign.left).is_some() || matches!(*assign.left, Expr::Infer(_)) =>
        {
            let mut assignments = vec![];
            let (pattern, value) = (assignee(&assign.left, &mut assignments)?, &assign.right);
            quote!({ let #pattern = #value; #(#assignments)* })
        }
        Expr::Macro(call) => match expand(&call.mac)? {
            Some(tokens) => tokens,
            None => return Ok(None),
        },
        _ => return Ok(None),
    };
    syn::parse2(tokens).map(Some)
}

fn is_bounded_range(expression: &Expr) -> bool {
    matches!(unwrapped(expression), Expr::Range(ExprRange { start: Some(_), end: Some(_), .. }))
}

fn for_each(ExprForLoop { label, pat, expr, body, .. }: &ExprForLoop) -> TokenStream {
    let (iterator, item) = (local("iterator"), local("item"));
    quote_spanned! {expr.span()=> {
        let mut #iterator = #Support::mirrors::IntoIter::into_iter(#expr);
        #label while let ::core::option::Option::Some(#item) = #iterator.next() {
            let #pat = #item;
            #body
        }
    }}
}

fn range_value(range: &ExprRange) -> Result<TokenStream> {
    let span = range.span();
    Ok(match (&range.start, range.limits, &range.end) {
        (Some(start), RangeLimits::HalfOpen(_), Some(end)) => {
            quote_spanned!(span=> ::core::ops::Range { start: #start, end: #end })
        }
        (Some(start), RangeLimits::Closed(_), Some(end)) => {
            quote_spanned!(span=> #Support::mirrors::Inclusive { start: #start, end: #end, is_spent: false })
        }
        (Some(start), ..) => quote_spanned!(span=> ::core::ops::RangeFrom { start: #start }),
        _ => return refuse(range, "in device code, give this range a start"),
    })
}

/// Returns the members of an assignment's left side, if it is a tuple or an array.
fn members(target: &Expr) -> Option<&Punctuated<Expr, Token![,]>> {
    match unwrapped(target) {
        Expr::Tuple(tuple) => Some(&tuple.elems),
        Expr::Array(array) => Some(&array.elems),
        _ => None,
    }
}

/// Returns a pattern of fresh names for the left side of an assignment, with one assignment for
/// each.
fn assignee(target: &Expr, assignments: &mut Vec<TokenStream>) -> Result<TokenStream> {
    let inner = members(target).into_iter().flatten().map(|member| assignee(member, assignments));
    let inner = inner.collect::<Result<Vec<_>>>()?;
    Ok(match unwrapped(target) {
        Expr::Tuple(_) => quote!((#(#inner,)*)),
        Expr::Array(_) => quote!([#(#inner),*]),
        Expr::Infer(_) | Expr::Range(_) => quote!(#target),
        Expr::Struct(_) | Expr::Call(_) => return refuse(target, "destructure this with `let`"),
        place => {
            let name = local(&format!("member{}", assignments.len()));
            assignments.push(quote!(#place = #name;));
            quote!(#name)
        }
    })
}

/// Returns the name of a macro without any `debug_` prefix, and whether it had that prefix.
pub fn macro_name(call: &Macro) -> (String, bool) {
    let name = call.path.segments.last().expect("a path has a segment").ident.to_string();
    let assertion = name.strip_prefix("debug_").filter(|rest| rest.starts_with("assert"));
    assertion.map_or((name.clone(), false), |rest| (rest.into(), true))
}

/// Returns a block that compiles only if `call` invokes a standard macro, and not another macro of
/// the same name.
pub fn require_standard(call: &Macro) -> Result<TokenStream> {
    let path = &call.path;
    match path.get_ident() {
        // rustc calls a name ambiguous if a glob and an outer scope give it different meanings.
        Some(name) => {
            Ok(quote_spanned!(name.span()=> { use #Support::macros::*; use #name as _; }))
        }
        None if ["core", "std"].iter().any(|name| path.segments[0].ident == name) => Ok(quote!({})),
        None => refuse(path, "`#[device]` cannot see into this macro: call a device function"),
    }
}

/// Expands a standard macro that has a meaning on a GPU. `None` stands for a panic, whose message
/// is dropped.
fn expand(call: &Macro) -> Result<Option<TokenStream>> {
    let name = &call.path.segments.last().expect("a path has a segment").ident;
    let ((plain, is_debug), span) = (macro_name(call), name.span());
    let arguments = || call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
    let holds = match plain.as_str() {
        "panic" | "unreachable" | "unimplemented" | "todo" => return Ok(None),
        "matches" => {
            let Matches { value, pattern, guard } = call.parse_body()?;
            let guard = guard.map(|guard| quote!(if #guard));
            return Ok(Some(quote!(match (#value) { #pattern #guard => true, _ => false })));
        }
        "cfg" => return Ok(Some(quote!(const { #call }))),
        "assert" => arguments()?.first().map(|condition| quote!(#condition)),
        "assert_eq" | "assert_ne" => {
            let operator = if plain == "assert_eq" { quote!(==) } else { quote!(!=) };
            let arguments = arguments()?;
            arguments.get(1).map(|b| (&arguments[0], b)).map(|(a, b)| quote!((#a) #operator (#b)))
        }
        "vec" => return refuse(name, "device code has no heap: use an array, as in `[0.0; N]`"),
        "print" | "println" | "eprint" | "eprintln" | "dbg" | "format" | "write" | "writeln" => {
            return refuse(name, "device code cannot print: put the value in the result");
        }
        _ => {
            return refuse(name, "`#[device]` cannot see into this macro: call a device function");
        }
    };
    Ok(holds.map(|holds| assertion(&holds, is_debug, span)))
}

fn assertion(holds: &TokenStream, is_debug: bool, span: Span) -> TokenStream {
    let is_on =
        is_debug.then(|| quote_spanned!(span=> const { ::core::cfg!(debug_assertions) } &&));
    quote_spanned!(span=> if (#is_on !(#holds)) { ::core::panic!() })
}

/// The arguments of `matches!`.
pub struct Matches {
    pub value: Expr,
    pub pattern: Pat,
    pub guard: Option<Expr>,
}

impl Parse for Matches {
    fn parse(input: ParseStream) -> Result<Self> {
        let value = input.parse()?;
        input.parse::<Token![,]>()?;
        let pattern = Pat::parse_multi_with_leading_vert(input)?;
        let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse()).transpose()?;
        input.parse::<Option<Token![,]>>()?;
        Ok(Self { value, pattern, guard })
    }
}
