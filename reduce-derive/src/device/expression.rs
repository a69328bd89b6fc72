//! Expressions that read, write or build values.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::spanned::Spanned;
use syn::{Expr, ExprCast, ExprGroup, ExprParen, ExprStruct, Result, Stmt, UnOp};

use super::body::{Body, Split};
use super::refuse;
use crate::model::member_name;

impl Body {
    pub fn expression(&mut self, expression: &Expr) -> Result<Split> {
        let span = expression.span();
        Ok(match expression {
            _ if is_literal(expression) => self.constant(expression, quote!(#expression)),
            Expr::Const(_) => self.constant(expression, quote!(#expression)),
            Expr::Path(path) => match path.path.get_ident().and_then(|name| self.variable(name)) {
                Some(variable) if path.qself.is_none() => variable,
                // `const` also turns away a variable that a closure captures without listing it.
                _ => self.constant(path, quote!(const { #path })),
            },
            Expr::Paren(ExprParen { expr, .. }) | Expr::Group(ExprGroup { expr, .. }) => {
                let Split { shadow, tree } = self.expression(expr)?;
                Split { shadow: quote!((#shadow)), tree }
            }
            Expr::Cast(cast) => self.cast(cast)?,

            // Places get no slot, which leaves rustc's reborrowing and auto-ref as they were.
            Expr::Field(field) => {
                let Split { shadow, tree } = self.expression(&field.base)?;
                let (member, name) = (&field.member, member_name(&field.member));
                Split::new(quote!(#shadow.#member), quote!(Field(&#tree, #name)))
            }
            Expr::Index(index) => {
                let ([array, at], trees) = self.pair(&index.expr, &index.index)?;
                Split::new(quote!(#array[#at]), quote!(Index(#(&#trees),*)))
            }
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                let Split { shadow, tree } = self.expression(&unary.expr)?;
                Split::new(quote!(*#shadow), quote!(Deref(&#tree)))
            }
            Expr::Reference(reference) => {
                let Split { shadow, tree } = self.expression(&reference.expr)?;
                let mutability = reference.mutability;
                Split::new(quote!(&#mutability #shadow), quote!(Borrow(&#tree)))
            }
            Expr::Assign(assign) => {
                refuse_destructuring(&assign.left)?;
                let ([place, value], trees) = self.pair(&assign.left, &assign.right)?;
                Split::new(quote!(#place = #value), quote!(Assign(#(&#trees),*)))
            }

            Expr::Tuple(tuple) => {
                let (shadows, trees) = self.expressions(&tuple.elems)?;
                self.positional(quote!((#(#shadows,)*)), span, &trees)
            }
            Expr::Array(array) => {
                let (shadows, trees) = self.expressions(&array.elems)?;
                self.positional(quote!([#(#shadows),*]), span, &trees)
            }
            Expr::Repeat(repeat) => {
                let (Split { shadow, tree }, len) = (self.expression(&repeat.expr)?, &repeat.len);
                let (shadow, ty) = self.typed(quote!([#shadow; #len]), span);
                Split::new(shadow, quote!(Repeat(#ty, &#tree)))
            }
            Expr::Struct(literal) => self.struct_literal(literal)?,

            Expr::Unary(unary) => self.unary(unary)?,
            Expr::Binary(binary) => self.binary(binary)?,
            Expr::Call(call) => self.call(call)?,
            Expr::MethodCall(call) => self.method_call(call)?,
            _ => self.control(expression)?,
        })
    }

    /// The shadows and the trees of several expressions.
    pub fn expressions<'a>(
        &mut self,
        expressions: impl IntoIterator<Item = &'a Expr>,
    ) -> Result<(Vec<TokenStream>, Vec<TokenStream>)> {
        let splits = expressions.into_iter().map(|expression| self.expression(expression));
        splits.map(|split| split.map(|split| (split.shadow, split.tree))).collect()
    }

    /// The shadows and the trees of two expressions.
    pub fn pair(&mut self, a: &Expr, b: &Expr) -> Result<([TokenStream; 2], [TokenStream; 2])> {
        let (a, b) = (self.expression(a)?, self.expression(b)?);
        Ok(([a.shadow, b.shadow], [a.tree, b.tree]))
    }

    /// A tuple, tuple struct or array, from its members in order.
    pub fn positional(&mut self, shadow: TokenStream, span: Span, trees: &[TokenStream]) -> Split {
        let (shadow, ty) = self.typed(shadow, span);
        let names = (0..trees.len()).map(|position| position.to_string());
        let none = quote!(::core::option::Option::None);
        Split::new(shadow, quote!(Build(#ty, &[#((#names, #trees)),*], #none)))
    }

    fn struct_literal(&mut self, literal: &ExprStruct) -> Result<Split> {
        let (shadows, trees) = self.expressions(literal.fields.iter().map(|field| &field.expr))?;
        let members = literal.fields.iter().map(|field| &field.member);
        let names = members.clone().map(member_name);
        let (rest, base) = match &literal.rest {
            Some(rest) => {
                let Split { shadow, tree } = self.expression(rest)?;
                (quote!(..#shadow), quote!(::core::option::Option::Some(&#tree)))
            }
            None => (quote!(), quote!(::core::option::Option::None)),
        };
        let path = &literal.path;
        let (shadow, ty) =
            self.typed(quote!(#path { #(#members: #shadows,)* #rest }), literal.span());
        Ok(Split::new(shadow, quote!(Build(#ty, &[#((#names, #trees)),*], #base))))
    }

    fn cast(&mut self, cast: &ExprCast) -> Result<Split> {
        // rustc hands the target type down to a literal, as in `3_000_000_000 as u64`. A slot in
        // between would stop it, so the whole cast is one constant.
        if takes_type_from_cast(&cast.expr)? {
            return Ok(self.constant(cast, quote!((#cast))));
        }
        let (Split { shadow, tree }, target) = (self.expression(&cast.expr)?, &cast.ty);
        let (shadow, ty) = self.typed(quote!(#shadow as #target), cast.span());
        Ok(Split::new(shadow, quote!(Cast(&#tree, #ty))))
    }
}

/// Looks through parentheses, and through the invisible ones of `macro_rules!`.
pub fn unwrapped(mut expression: &Expr) -> &Expr {
    while let Expr::Paren(ExprParen { expr, .. }) | Expr::Group(ExprGroup { expr, .. }) = expression
    {
        expression = expr;
    }
    expression
}

/// A literal with any signs and parentheses. `-128i8` fits its type only as a whole.
fn is_literal(expression: &Expr) -> bool {
    match unwrapped(expression) {
        Expr::Unary(unary) => !matches!(unary.op, UnOp::Deref(_)) && is_literal(&unary.expr),
        other => matches!(other, Expr::Lit(_)),
    }
}

fn takes_type_from_cast(operand: &Expr) -> Result<bool> {
    match unwrapped(operand) {
        Expr::Unary(unary) => takes_type_from_cast(&unary.expr),
        Expr::Block(block) => match block.block.stmts.last() {
            Some(Stmt::Expr(tail, None)) if takes_type_from_cast(tail)? => {
                refuse(block, "bind this block with `let` before casting it")
            }
            _ => Ok(false),
        },
        other => Ok(matches!(other, Expr::Lit(_))),
    }
}

fn refuse_destructuring(target: &Expr) -> Result<()> {
    match unwrapped(target) {
        Expr::Tuple(_) | Expr::Array(_) | Expr::Struct(_) | Expr::Call(_) | Expr::Infer(_) => {
            refuse(target, "device code assigns to one place at a time: destructure with `let`")
        }
        _ => Ok(()),
    }
}
