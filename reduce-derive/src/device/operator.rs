//! Unary, binary and compound operators.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, ExprBinary, ExprUnary, Ident, Result, UnOp};

use super::body::{Body, Split};
use super::refuse;
use crate::Support;

/// The operators that have a compound form, with their traits.
const ARITHMETIC: [(&str, &str); 10] = [
    ("+", "Add"),
    ("-", "Sub"),
    ("*", "Mul"),
    ("/", "Div"),
    ("%", "Rem"),
    ("&", "BitAnd"),
    ("|", "BitOr"),
    ("^", "BitXor"),
    ("<<", "Shl"),
    (">>", "Shr"),
];

const COMPARISONS: [(&str, &str); 6] =
    [("==", "Eq"), ("!=", "Ne"), ("<", "Lt"), ("<=", "Le"), (">", "Gt"), (">=", "Ge")];

/// Whether `name` is one of the operator traits of `core::ops`.
pub fn is_operator_trait(name: &Ident) -> bool {
    let name = name.to_string();
    let plain = name.strip_suffix("Assign").unwrap_or(&name);
    name == "Neg" || name == "Not" || ARITHMETIC.iter().any(|(_, known)| *known == plain)
}

fn find(table: &[(&str, &str)], symbol: &str) -> Option<Ident> {
    table.iter().find(|(known, _)| *known == symbol).map(|(_, name)| format_ident!("{name}"))
}

impl Body {
    pub fn unary(&mut self, unary: &ExprUnary) -> Result<Split> {
        let (Split { shadow, tree }, operator) = (self.expression(&unary.expr)?, &unary.op);
        let name =
            format_ident!("{}", if matches!(operator, UnOp::Neg(_)) { "Neg" } else { "Not" });
        let operand = self.slot(operator.span());
        let fact = self.overload(&name, &operand, quote!(#Support::slot::<()>()), operator.span());
        Ok(Split::new(
            quote!(#operator #operand.at(#shadow)),
            quote!(Operator(#Support::Primitive::#name, #fact, &[#tree])),
        ))
    }

    pub fn binary(&mut self, binary: &ExprBinary) -> Result<Split> {
        let ([a, b], trees) = self.pair(&binary.left, &binary.right)?;
        let (operator, span) = (&binary.op, binary.op.span());
        match operator {
            BinOp::And(_) => return Ok(Split::new(quote!(#a && #b), quote!(And(#(&#trees),*)))),
            BinOp::Or(_) => return Ok(Split::new(quote!(#a || #b), quote!(Or(#(&#trees),*)))),
            _ => {}
        }

        let (left, right) = (self.slot(span), self.slot(span));
        let symbol = operator.to_token_stream().to_string();
        if let Some(name) = find(&ARITHMETIC, &symbol).or_else(|| find(&COMPARISONS, &symbol)) {
            let fact = self.overload(&name, &left, quote!(#right), span);
            Ok(Split::new(
                quote!(#left.at(#a) #operator #right.at(#b)),
                quote!(Operator(#Support::Primitive::#name, #fact, &[#(#trees),*])),
            ))
        } else if let Some(name) = symbol.strip_suffix('=').and_then(|s| find(&ARITHMETIC, s)) {
            let fact = self.overload(&format_ident!("{name}Assign"), &left, quote!(#right), span);
            Ok(Split::new(
                quote!(*#left.place(&mut #a) #operator #right.at(#b)),
                quote!(Update(#Support::Primitive::#name, #fact, &[#(#trees),*])),
            ))
        } else {
            refuse(operator, "this operator is not supported in device code")
        }
    }

    /// The fact that says which `#[device]` impl, if any, an operator means.
    fn overload(&mut self, name: &Ident, left: &Ident, right: TokenStream, span: Span) -> usize {
        self.fact(quote_spanned! {span=>
            (&&&&#Support::Operands(#Support::overload::#name, #left, #right)).overload_fact()
        })
    }
}
