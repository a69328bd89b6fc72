//! Expressions that read, write or build values.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    Expr, ExprCast, ExprGroup, ExprIndex, ExprLit, ExprParen, ExprPath, ExprRange, ExprStruct, Lit,
    RangeLimits, Result, Stmt, UnOp,
};

use super::body::{Body, Translated};
use super::desugar::{desugar, require_standard};
use super::{is_capitalised, optional, refuse};
use crate::Support;
use crate::model::member_name;

impl Body {
    pub fn expression(&mut self, expression: &Expr) -> Result<Translated> {
        let span = expression.span();
        let simpler = desugar(expression)?;
        if let Expr::Macro(call) = expression {
            self.checks.push(require_standard(&call.mac)?);
        }
        if let Some(simpler) = simpler {
            let Translated { shadow, tree } = self.expression(&simpler)?;
            return Ok(Translated { shadow: quote_spanned!(span=> (#shadow)), tree });
        }
        Ok(match expression {
            Expr::Lit(ExprLit { lit: Lit::Str(_) | Lit::ByteStr(_) | Lit::CStr(_), .. }) => {
                return refuse(expression, "device code has no strings: use an enum or an array");
            }
            Expr::Lit(ExprLit { lit: Lit::Char(_), .. }) => {
                return refuse(expression, "device code has no `char`: use a byte, as in `b'a'`");
            }
            _ if is_literal(expression) => self.constant(expression, quote!(#expression)),
            Expr::Const(_) => self.constant(expression, quote!(#expression)),
            Expr::Path(path) => self.path(path)?,
            Expr::Paren(ExprParen { expr, .. }) | Expr::Group(ExprGroup { expr, .. }) => {
                let Translated { shadow, tree } = self.expression(expr)?;
                Translated { shadow: quote!((#shadow)), tree }
            }
            Expr::Cast(cast) => self.cast(cast)?,

            // Places get no slot, which leaves rustc's reborrowing and auto-ref as they were.
            Expr::Field(field) => {
                let Translated { shadow, tree } = self.expression(&field.base)?;
                let (member, name) = (&field.member, member_name(&field.member));
                Translated::new(quote!(#shadow.#member), quote!(Field(&#tree, #name)))
            }
            Expr::Index(index) => self.index(index)?,
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                let Translated { shadow, tree } = self.expression(&unary.expr)?;
                Translated::new(
                    quote_spanned!(span=> **#Support::dereferenced(&#shadow)),
                    quote!(Deref(&#tree)),
                )
            }
            Expr::Reference(reference) => {
                let Translated { shadow, tree } = self.expression(&reference.expr)?;
                let mutability = reference.mutability;
                let borrow = if mutability.is_some() { quote!(BorrowMut) } else { quote!(Borrow) };
                Translated::new(quote!(&#mutability #shadow), quote!(#borrow(&#tree)))
            }
            Expr::Assign(assign) => {
                let ([place, value], trees) = self.pair(&assign.left, &assign.right)?;
                Translated::new(quote!(#place = #value), quote!(Assign(#(&#trees),*)))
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
                let (Translated { shadow, tree }, len) =
                    (self.expression(&repeat.expr)?, &repeat.len);
                let (shadow, ty) = self.typed(quote!([#shadow; #len]), span);
                Translated::new(shadow, quote!(Repeat(#ty, &#tree)))
            }
            Expr::Struct(literal) => self.struct_literal(literal)?,

            Expr::Closure(closure) => self.stored_closure(closure)?,

            Expr::Unary(unary) => self.unary(unary)?,
            Expr::Binary(binary) => self.binary(binary)?,
            Expr::Call(call) => self.call(call)?,
            Expr::MethodCall(call) => self.method_call(call)?,
            _ => self.control(expression)?,
        })
    }

    /// Returns the shadows and the trees of several expressions.
    pub fn expressions<'a>(
        &mut self,
        expressions: impl IntoIterator<Item = &'a Expr>,
    ) -> Result<(Vec<TokenStream>, Vec<TokenStream>)> {
        let splits = expressions.into_iter().map(|expression| self.expression(expression));
        splits.map(|split| split.map(|split| (split.shadow, split.tree))).collect()
    }

    /// Returns the shadows and the trees of two expressions.
    pub fn pair(&mut self, a: &Expr, b: &Expr) -> Result<([TokenStream; 2], [TokenStream; 2])> {
        let (a, b) = (self.expression(a)?, self.expression(b)?);
        Ok(([a.shadow, b.shadow], [a.tree, b.tree]))
    }

    /// Returns the shadow of an expression that may be absent, and its tree as an `Option`.
    pub fn maybe(
        &mut self,
        expression: Option<&Expr>,
    ) -> Result<(Option<TokenStream>, TokenStream)> {
        let split = expression.map(|expression| self.expression(expression)).transpose()?;
        let (shadow, tree) =
            split.map(|Translated { shadow, tree }| (shadow, quote!(&#tree))).unzip();
        Ok((shadow, optional(tree)))
    }

    fn path(&mut self, path: &ExprPath) -> Result<Translated> {
        let name = path.path.get_ident().filter(|_| path.qself.is_none());
        if let Some(variable) = name.and_then(|name| self.variable(name)) {
            return Ok(variable);
        }
        Ok(match name {
            // `None` is not treated as a constant, because its type may hold a reference, which no
            // constant can.
            Some(name) if name == "None" => {
                let (shadow, ty) = self.typed(quote!(#path), path.span());
                Translated::new(shadow, quote!(None(#ty)))
            }
            Some(name) if self.has_captures && !is_capitalised(name) => {
                let list = format!(
                    "list what the closure captures: `device_fn!([{name}] |..| ..)`; wrap a function in a closure"
                );
                return refuse(name, &list);
            }
            _ => self.constant(path, quote_spanned!(path.span()=> const { #path })),
        })
    }

    fn index(&mut self, index: &ExprIndex) -> Result<Translated> {
        let Translated { shadow, tree: base } = self.expression(&index.expr)?;
        let array = quote_spanned!(index.expr.span()=> (*#Support::indexed(&#shadow)));
        let Expr::Range(ExprRange { start, limits, end, .. }) = unwrapped(&index.index) else {
            let Translated { shadow, tree } = self.expression(&index.index)?;
            let shadow = quote_spanned!(index.index.span()=> #array[#Support::position(#shadow)]);
            return Ok(Translated::new(shadow, quote!(Index(&#base, &#tree))));
        };
        let ((from, start), (to, end)) =
            (self.maybe(start.as_deref())?, self.maybe(end.as_deref())?);
        let (shadow, ty) = self.typed(quote!(&#array[#from #limits #to]), index.span());
        let inclusive = matches!(limits, RangeLimits::Closed(_));
        Ok(Translated::new(
            quote!((*#shadow)),
            quote!(Subslice { ty: #ty, base: &#base, start: #start, end: #end, inclusive: #inclusive }),
        ))
    }

    /// Translates a tuple, tuple struct or array, given its members in order.
    pub fn positional(
        &mut self,
        shadow: TokenStream,
        span: Span,
        trees: &[TokenStream],
    ) -> Translated {
        let (shadow, ty) = self.typed(shadow, span);
        let names = (0..trees.len()).map(|position| position.to_string());
        let none = quote!(::core::option::Option::None);
        Translated::new(shadow, quote!(Build(#ty, &[#((#names, #trees)),*], #none)))
    }

    fn struct_literal(&mut self, literal: &ExprStruct) -> Result<Translated> {
        let (shadows, trees) = self.expressions(literal.fields.iter().map(|field| &field.expr))?;
        let members = literal.fields.iter().map(|field| &field.member);
        let names = members.clone().map(member_name);
        let (rest, base) = self.maybe(literal.rest.as_deref())?;
        let rest = rest.map(|rest| quote!(..#rest));
        let path = &literal.path;
        let (shadow, ty) =
            self.typed(quote!(#path { #(#members: #shadows,)* #rest }), literal.span());
        Ok(Translated::new(shadow, quote!(Build(#ty, &[#((#names, #trees)),*], #base))).named(path))
    }

    fn cast(&mut self, cast: &ExprCast) -> Result<Translated> {
        // rustc hands the target type down to a literal, as in `3_000_000_000 as u64`. A slot in
        // between would stop it, so the whole cast is one constant.
        if takes_type_from_cast(&cast.expr)? {
            return Ok(self.constant(cast, quote!((#cast))));
        }
        let (Translated { shadow, tree }, target) = (self.expression(&cast.expr)?, &cast.ty);
        let (shadow, ty) = self.typed(quote!(#shadow as #target), cast.span());
        Ok(Translated::new(shadow, quote!(Cast(&#tree, #ty))))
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

/// Returns whether this is a literal with any signs and parentheses. They belong to it because
/// `-128i8` fits its type only as a whole.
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
