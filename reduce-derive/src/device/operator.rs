//! Unary, binary and compound operators.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprBinary, ExprUnary, Ident, Result, UnOp};

use super::body::{Body, Translated};
use super::expression::unwrapped;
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

/// Returns the marker type of the trait `name`, if it is one of `core`'s that an `Overload` stands
/// for.
pub fn marker(name: &Ident) -> Option<Ident> {
    let text = name.to_string();
    let plain = text.strip_suffix("Assign").unwrap_or(&text);
    match &*text {
        "PartialEq" => Some(format_ident!("Equality")),
        "PartialOrd" => Some(format_ident!("Order")),
        "Ord" => Some(format_ident!("Total")),
        "From" => Some(format_ident!("Conversion")),
        "Neg" | "Not" => Some(name.clone()),
        _ => ARITHMETIC.iter().any(|(_, known)| *known == plain).then(|| name.clone()),
    }
}

fn find(table: &[(&str, &str)], symbol: &str) -> Option<Ident> {
    table.iter().find(|(known, _)| *known == symbol).map(|(_, name)| format_ident!("{name}"))
}

fn is_subslice(expression: &Expr) -> bool {
    let Expr::Index(part) = unwrapped(expression) else { return false };
    matches!(unwrapped(&part.index), Expr::Range(_))
}

impl Body {
    pub fn unary(&mut self, unary: &ExprUnary) -> Result<Translated> {
        let (Translated { shadow, tree }, operator) = (self.expression(&unary.expr)?, &unary.op);
        let name =
            format_ident!("{}", if matches!(operator, UnOp::Neg(_)) { "Neg" } else { "Not" });
        let operand = self.slot(operator.span());
        let fact = self.overload(&name, &operand, quote!(#Support::slot::<()>()), operator.span());
        Ok(Translated::new(
            // The tuple stops rustc from passing the result's expected type down to the operand.
            quote!(#operator (#operand.at(#shadow),).0),
            quote!(Operator(#Support::Primitive::#name, #fact, &[#tree])),
        ))
    }

    pub fn binary(&mut self, binary: &ExprBinary) -> Result<Translated> {
        let ([a, b], trees) = self.pair(&binary.left, &binary.right)?;
        let (operator, span) = (&binary.op, binary.op.span());
        match operator {
            BinOp::And(_) => {
                return Ok(Translated::new(quote!(#a && #b), quote!(And(#(&#trees),*))));
            }
            BinOp::Or(_) => return Ok(Translated::new(quote!(#a || #b), quote!(Or(#(&#trees),*)))),
            _ => {}
        }

        let (left, right) = (self.slot(span), self.slot(span));
        let symbol = operator.to_token_stream().to_string();
        let comparison = find(&COMPARISONS, &symbol);
        if let Some(name) = find(&ARITHMETIC, &symbol).or(comparison.clone()) {
            // A subslice has no size, and compares as a reference to it does.
            let is_unsized = is_subslice(&binary.left) || is_subslice(&binary.right);
            let borrow = (comparison.is_some() && is_unsized).then(|| quote!(&));
            let fact = match comparison {
                Some(name) => self.comparison(name == "Eq" || name == "Ne", [&left, &right], span),
                None => self.overload(&name, &left, quote!(#right), span),
            };
            Ok(Translated::new(
                quote!(#left.at(#borrow (#a)) #operator #right.at(#borrow (#b))),
                quote!(Operator(#Support::Primitive::#name, #fact, &[#(#trees),*])),
            ))
        } else if let Some(name) = symbol.strip_suffix('=').and_then(|s| find(&ARITHMETIC, s)) {
            let fact = self.overload(&format_ident!("{name}Assign"), &left, quote!(#right), span);
            Ok(Translated::new(
                quote!(*#left.place(&mut #a) #operator #right.at(#b)),
                quote!(Update(#Support::Primitive::#name, #fact, &[#(#trees),*])),
            ))
        } else {
            refuse(operator, "this operator is not supported in device code")
        }
    }

    /// Translates a `from` or an `into`, which `call` writes around its argument. The types of the
    /// argument and the result tell what it does, and their slots are returned too.
    pub fn conversion(
        &mut self,
        argument: &Expr,
        span: Span,
        call: impl FnOnce(TokenStream) -> TokenStream,
    ) -> Result<(Translated, [Ident; 2])> {
        let Translated { shadow, tree } = self.expression(argument)?;
        let (from, to) = (self.slot(span), self.slot(span));
        let call = call(quote!(#from.at(#shadow)));
        let ty = self.fact(quote_spanned!(span=> #to.type_fact()));
        let fact = self.overload(&format_ident!("Conversion"), &to, quote!(#from), span);
        Ok((
            Translated::new(quote!(#to.at(#call)), quote!(Convert(&#tree, #ty, #fact))),
            [from, to],
        ))
    }

    fn comparison(&mut self, is_equality: bool, [left, right]: [&Ident; 2], span: Span) -> usize {
        let name = if is_equality { quote!(Equality) } else { quote!(Order) };
        self.fact(quote_spanned! {span=>
            (&&&&#Support::Compared(#Support::overload::#name, #left, #right)).overload_fact()
        })
    }

    /// Returns the fact that says which `#[device]` impl, if any, an operator means.
    fn overload(&mut self, name: &Ident, left: &Ident, right: TokenStream, span: Span) -> usize {
        self.fact(quote_spanned! {span=>
            (&&&&#Support::Operands(#Support::overload::#name, #left, #right)).overload_fact()
        })
    }
}
