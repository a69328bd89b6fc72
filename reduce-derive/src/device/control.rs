//! Blocks, `let`, branches and loops.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{
    Block, Expr, ExprForLoop, ExprIf, ExprMatch, ExprRange, Label, Lifetime, Local, Pat,
    RangeLimits, Result, Stmt,
};

use super::body::{Body, Split};
use super::expression::unwrapped;
use super::{local, refuse};
use crate::Support;

const NO_MACROS: &str = "macros are not supported in device code";

fn nothing() -> Split {
    Split::new(quote!(), quote!(Unit))
}

impl Body {
    pub fn control(&mut self, expression: &Expr) -> Result<Split> {
        Ok(match expression {
            Expr::Block(block) if block.label.is_none() => self.block(&block.block)?,
            Expr::If(branch) => self.branch(branch)?,
            Expr::Match(matching) => self.matching(matching)?,
            Expr::Let(test) => {
                let Split { shadow, tree } = self.expression(&test.expr)?;
                let (binding, pattern) = (&test.pat, self.pattern(&test.pat)?);
                Split::new(quote!(let #binding = #shadow), quote!(Matches(#pattern, &#tree)))
            }
            Expr::ForLoop(counted) => self.for_loop(counted)?,
            Expr::While(guarded) => self.in_loop(&guarded.label, |body| {
                let Split { shadow: condition, tree: test } = body.expression(&guarded.cond)?;
                let (Split { shadow, tree }, label) = (body.block(&guarded.body)?, &guarded.label);
                Ok(Split::new(
                    quote!(#label while #condition #shadow),
                    quote!(Loop(&#Support::Node::If(&#test, &#tree, &#Support::Node::Break(0)))),
                ))
            })?,
            Expr::Loop(endless) => self.in_loop(&endless.label, |body| {
                let (Split { shadow, tree }, label) = (body.block(&endless.body)?, &endless.label);
                Ok(Split::new(quote!(#label loop #shadow), quote!(Loop(&#tree))))
            })?,
            Expr::Break(exit) if exit.expr.is_none() => {
                let depth = self.loop_depth(&exit.label, exit)?;
                Split::new(quote!(#exit), quote!(Break(#depth)))
            }
            Expr::Continue(next) => {
                let depth = self.loop_depth(&next.label, next)?;
                Split::new(quote!(#next), quote!(Continue(#depth)))
            }
            Expr::Return(exit) => {
                let Split { shadow, tree } = self.optional(exit.expr.as_deref())?;
                Split::new(quote!(return #shadow), quote!(Return(&#tree)))
            }
            Expr::Macro(_) => return refuse(expression, NO_MACROS),
            _ => return refuse(expression, "this expression is not supported in device code"),
        })
    }

    pub fn block(&mut self, block: &Block) -> Result<Split> {
        self.scoped(|body| {
            let (mut shadows, mut trees, mut tail) = (vec![], vec![], nothing().tree);
            for (position, statement) in block.stmts.iter().enumerate() {
                let (Split { shadow, tree }, semicolon) = match statement {
                    Stmt::Local(binding) => (body.binding(binding)?, Some(binding.semi_token)),
                    Stmt::Expr(expression, semicolon) => (body.expression(expression)?, *semicolon),
                    Stmt::Macro(_) => return refuse(statement, NO_MACROS),
                    Stmt::Item(_) => {
                        return refuse(statement, "move this item out of the device function");
                    }
                };
                shadows.push(quote!(#shadow #semicolon));
                if semicolon.is_none() && position + 1 == block.stmts.len() {
                    tail = tree;
                } else {
                    trees.push(tree);
                }
            }
            Ok(Split::new(quote!({ #(#shadows)* }), quote!(Block(&[#(#trees),*], &#tail))))
        })
    }

    fn optional(&mut self, expression: Option<&Expr>) -> Result<Split> {
        expression.map_or_else(|| Ok(nothing()), |expression| self.expression(expression))
    }

    fn binding(&mut self, binding: &Local) -> Result<Split> {
        let Some(initial) = &binding.init else {
            return refuse(binding, "in device code, `let` needs an initial value");
        };
        let mut value = self.expression(&initial.expr)?;
        if let Pat::Type(annotated) = &binding.pat {
            // An annotation may coerce, as from `&&T` to `&T`.
            let (Split { shadow, tree }, ty, name) = (value, &annotated.ty, local("value"));
            let (typed, fact) = self.typed(quote!(#name), ty.span());
            let shadow = quote!(({ let #name: #ty = #shadow; #typed }));
            value = Split::new(shadow, quote!(Coerce(&#tree, #fact)));
        }
        let Split { shadow, tree } = value;
        let Split { shadow: otherwise, tree: diverge } =
            self.optional(initial.diverge.as_ref().map(|(_, block)| &**block))?;
        let keyword = initial.diverge.as_ref().map(|(keyword, _)| keyword);
        let (written, pattern) = (&binding.pat, self.pattern(&binding.pat)?);
        Ok(Split::new(
            quote!(let #written = #shadow #keyword #otherwise),
            quote!(Let(#pattern, &#tree, &#diverge)),
        ))
    }

    fn branch(&mut self, branch: &ExprIf) -> Result<Split> {
        let (Split { shadow: condition, tree: test }, Split { shadow, tree }) =
            self.scoped(|body| {
                Ok((body.expression(&branch.cond)?, body.block(&branch.then_branch)?))
            })?;
        let keyword = branch.else_branch.as_ref().map(|(keyword, _)| keyword);
        let Split { shadow: otherwise, tree: alternative } =
            self.optional(branch.else_branch.as_ref().map(|(_, block)| &**block))?;
        Ok(Split::new(
            quote!(if #condition #shadow #keyword #otherwise),
            quote!(If(&#test, &#tree, &#alternative)),
        ))
    }

    fn matching(&mut self, matching: &ExprMatch) -> Result<Split> {
        let Split { shadow, tree } = self.expression(&matching.expr)?;
        let arms =
            matching.arms.iter().map(|arm| self.scoped(|body| body.arm(&arm.pat, &arm.body)));
        let (shadows, trees) = arms.collect::<Result<(Vec<_>, Vec<_>)>>()?;
        Ok(Split::new(
            quote!(match #shadow { #(#shadows,)* }),
            quote!(Match(&#tree, &[#(#trees),*])),
        ))
    }

    fn arm(&mut self, head: &Pat, value: &Expr) -> Result<(TokenStream, TokenStream)> {
        let (written, guard) = match head {
            Pat::Guard(guarded) => (&*guarded.pat, Some(&guarded.guard)),
            plain => (plain, None),
        };
        let pattern = self.pattern(written)?;
        let (condition, guard) = match guard {
            Some(guard) => {
                let Split { shadow, tree } = self.expression(guard)?;
                (quote!(if #shadow), quote!(::core::option::Option::Some(#tree)))
            }
            None => (quote!(), quote!(::core::option::Option::None)),
        };
        let Split { shadow, tree } = self.expression(value)?;
        Ok((
            quote!(#written #condition => #shadow),
            quote!(#Support::Arm { pattern: #pattern, guard: #guard, value: #tree }),
        ))
    }

    fn for_loop(&mut self, counted: &ExprForLoop) -> Result<Split> {
        let Expr::Range(ExprRange { start: Some(start), end: Some(end), limits, .. }) =
            unwrapped(&counted.expr)
        else {
            return refuse(&counted.expr, "in device code, `for` takes `a..b` or `a..=b`");
        };
        let ([start, end], bounds) = self.pair(start, end)?;
        let inclusive = matches!(limits, RangeLimits::Closed(_));
        self.in_loop(&counted.label, |body| {
            let (written, pattern) = (&counted.pat, body.pattern(&counted.pat)?);
            let (Split { shadow, tree }, label) = (body.block(&counted.body)?, &counted.label);
            Ok(Split::new(
                quote!(#label for #written in (#start #limits #end) #shadow),
                quote!(For {
                    pattern: #pattern, bounds: &[#(#bounds),*], inclusive: #inclusive, body: &#tree
                }),
            ))
        })
    }

    fn in_loop(
        &mut self,
        label: &Option<Label>,
        translate: impl FnOnce(&mut Self) -> Result<Split>,
    ) -> Result<Split> {
        self.loops.push(label.as_ref().map(|label| label.name.clone()));
        let translated = self.scoped(translate);
        self.loops.pop();
        translated
    }

    /// How many loops lie between a `break` or `continue` and the one that it means.
    fn loop_depth(&self, label: &Option<Lifetime>, jump: impl ToTokens) -> Result<usize> {
        let mut depths = (self.loops.iter().rev().enumerate())
            .filter(|(_, candidate)| label.is_none() || *candidate == label)
            .map(|(depth, _)| depth);
        match depths.next() {
            // `macro_rules!` hygiene may tell two labels of one name apart, and we cannot.
            Some(_) if label.is_some() && depths.next().is_some() => {
                refuse(label, "give the nested loops different labels")
            }
            Some(depth) => Ok(depth),
            None => refuse(jump, "this is outside a loop"),
        }
    }
}
