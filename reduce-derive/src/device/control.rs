//! Blocks, `let`, branches and loops.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    Block, Expr, ExprBlock, ExprForLoop, ExprIf, ExprMacro, ExprMatch, ExprRange, Label, Lifetime,
    Local, Pat, RangeLimits, Result, Stmt, StmtMacro,
};

use super::body::{Body, Exit, Translated};
use super::expression::unwrapped;
use super::pattern::binds_within_alternatives;
use super::{local, optional, refuse};
use crate::Support;

fn nothing() -> Translated {
    Translated::new(quote!(), quote!(Unit))
}

impl Body {
    pub fn control(&mut self, expression: &Expr) -> Result<Translated> {
        Ok(match expression {
            Expr::Block(ExprBlock { label: None, block, .. }) => self.block(block)?,
            Expr::Block(ExprBlock { label, block, .. }) => self.within(label, false, |body| {
                let Translated { shadow, tree } = body.block(block)?;
                Ok(Translated::new(quote!(#label #shadow), quote!(Labelled(&#tree))))
            })?,
            Expr::If(branch) => self.branch(branch)?,
            Expr::Match(matching) => self.matching(matching)?,
            Expr::Let(test) => {
                let Translated { shadow, tree } = self.expression(&test.expr)?;
                let (binding, pattern) = (&test.pat, self.pattern(&test.pat)?);
                Translated::new(quote!(let #binding = #shadow), quote!(Matches(#pattern, &#tree)))
            }
            Expr::ForLoop(counted) => self.for_loop(counted)?,
            Expr::While(guarded) => self.within(&guarded.label, true, |body| {
                let Translated { shadow: condition, tree: test } =
                    body.expression(&guarded.cond)?;
                let (Translated { shadow, tree }, label) =
                    (body.block(&guarded.body)?, &guarded.label);
                let leave = quote!(#Support::Node::Break(0, &#Support::Node::Unit));
                Ok(Translated::new(
                    quote!(#label while #condition #shadow),
                    quote!(Loop(&#Support::Node::If(&#test, &#tree, &#leave))),
                ))
            })?,
            Expr::Loop(endless) => self.within(&endless.label, true, |body| {
                let (Translated { shadow, tree }, label) =
                    (body.block(&endless.body)?, &endless.label);
                Ok(Translated::new(quote!(#label loop #shadow), quote!(Loop(&#tree))))
            })?,
            Expr::Break(exit) => {
                let (label, depth) = (&exit.label, self.depth(&exit.label, exit)?);
                let Translated { shadow, tree } = self.or_nothing(exit.expr.as_deref())?;
                Translated::new(quote!(break #label #shadow), quote!(Break(#depth, &#tree)))
            }
            Expr::Continue(next) => {
                let depth = self.depth(&next.label, next)?;
                Translated::new(quote!(#next), quote!(Continue(#depth)))
            }
            Expr::Return(exit) => {
                let Translated { shadow, tree } = self.or_nothing(exit.expr.as_deref())?;
                Translated::new(quote!(return #shadow), quote!(Return(&#tree)))
            }
            // Every other macro has been rewritten or refused.
            Expr::Macro(_) => Translated::new(quote!(#Support::dead()), quote!(Panic)),
            Expr::Unsafe(block) => {
                return refuse(block.unsafe_token, "device code cannot be `unsafe`");
            }
            _ => return refuse(expression, "this expression is not supported in device code"),
        })
    }

    pub fn block(&mut self, block: &Block) -> Result<Translated> {
        self.scoped(|body| {
            let (mut shadows, mut trees, mut tail) = (vec![], vec![], nothing().tree);
            for (position, statement) in block.stmts.iter().enumerate() {
                let (Translated { shadow, tree }, semicolon) = match statement {
                    Stmt::Local(binding) => (body.binding(binding)?, Some(binding.semi_token)),
                    Stmt::Expr(expression, semicolon) => (body.expression(expression)?, *semicolon),
                    Stmt::Macro(StmtMacro { mac, semi_token, .. }) => {
                        let call = ExprMacro { attrs: vec![], mac: mac.clone() };
                        (body.expression(&Expr::Macro(call))?, *semi_token)
                    }
                    Stmt::Item(_) => {
                        return refuse(statement, "move this item out of the device function; a `const` or a `use` may also stand in its outermost block");
                    }
                };
                if semicolon.is_none() && position + 1 == block.stmts.len() {
                    shadows.push(shadow);
                    tail = tree;
                } else {
                    // A rewritten statement needs a semicolon even where its original did not.
                    shadows.push(quote!(#shadow;));
                    trees.push(tree);
                }
            }
            Ok(Translated::new(quote!({ #(#shadows)* }), quote!(Block(&[#(#trees),*], &#tail))))
        })
    }

    fn or_nothing(&mut self, expression: Option<&Expr>) -> Result<Translated> {
        expression.map_or_else(|| Ok(nothing()), |expression| self.expression(expression))
    }

    fn binding(&mut self, binding: &Local) -> Result<Translated> {
        let Some(initial) = &binding.init else {
            let slot = self.slot(binding.pat.span());
            let fact = self.fact(quote_spanned!(binding.pat.span()=> #slot.type_fact()));
            let (written, pattern) = (&binding.pat, self.irrefutable(&binding.pat)?);
            return Ok(Translated::new(
                quote!(let #written = #slot.get()),
                quote!(Let(#pattern, &#Support::Node::Undefined(#fact), ::core::option::Option::None)),
            ));
        };
        let mut value = self.expression(&initial.expr)?;
        if let Pat::Type(annotated) = &binding.pat {
            // An annotation may coerce, as from `&&T` to `&T`.
            let (Translated { shadow, tree }, ty, name) = (value, &annotated.ty, local("value"));
            let (typed, fact) = self.typed(quote!(#name), ty.span());
            let shadow = quote!(({ let #name: #ty = #shadow; #typed }));
            value = Translated::new(shadow, quote!(Coerce(&#tree, #fact)));
        }
        let Translated { shadow, tree } = value;
        let (otherwise, diverge) =
            self.maybe(initial.diverge.as_ref().map(|(_, block)| &**block))?;
        let keyword = initial.diverge.as_ref().map(|(keyword, _)| keyword);
        let written = &binding.pat;
        let pattern =
            if keyword.is_some() { self.pattern(written) } else { self.irrefutable(written) }?;
        Ok(Translated::new(
            quote!(let #written = #shadow #keyword #otherwise),
            quote!(Let(#pattern, &#tree, #diverge)),
        ))
    }

    fn branch(&mut self, branch: &ExprIf) -> Result<Translated> {
        let (Translated { shadow: condition, tree: test }, Translated { shadow, tree }) = self
            .scoped(|body| {
                Ok((body.expression(&branch.cond)?, body.block(&branch.then_branch)?))
            })?;
        let keyword = branch.else_branch.as_ref().map(|(keyword, _)| keyword);
        let Translated { shadow: otherwise, tree: alternative } =
            self.or_nothing(branch.else_branch.as_ref().map(|(_, block)| &**block))?;
        Ok(Translated::new(
            quote!(if #condition #shadow #keyword #otherwise),
            quote!(If(&#test, &#tree, &#alternative)),
        ))
    }

    fn matching(&mut self, matching: &ExprMatch) -> Result<Translated> {
        let Translated { shadow, tree } = self.expression(&matching.expr)?;
        let arms =
            matching.arms.iter().map(|arm| self.scoped(|body| body.arm(&arm.pat, &arm.body)));
        let (shadows, trees) = arms.collect::<Result<(Vec<_>, Vec<_>)>>()?;
        Ok(Translated::new(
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
        // Rust would try the guard again for each alternative that matches.
        if guard.is_some() && binds_within_alternatives(written) {
            return refuse(written, "in device code, give each alternative an arm with the guard");
        }
        let guard = guard.map(|guard| self.expression(guard)).transpose()?;
        let (condition, guard) =
            guard.map(|Translated { shadow, tree }| (quote!(if #shadow), tree)).unzip();
        let guard = optional(guard);
        let Translated { shadow, tree } = self.expression(value)?;
        Ok((
            quote!(#written #condition => #shadow),
            quote!(#Support::Arm { pattern: #pattern, guard: #guard, value: #tree }),
        ))
    }

    fn for_loop(&mut self, counted: &ExprForLoop) -> Result<Translated> {
        let Expr::Range(ExprRange { start: Some(start), end: Some(end), limits, .. }) =
            unwrapped(&counted.expr)
        else {
            unreachable!("a loop over anything else has been rewritten");
        };
        let ([start, end], bounds) = self.pair(start, end)?;
        let inclusive = matches!(limits, RangeLimits::Closed(_));
        self.within(&counted.label, true, |body| {
            let (written, pattern) = (&counted.pat, body.irrefutable(&counted.pat)?);
            let (Translated { shadow, tree }, label) = (body.block(&counted.body)?, &counted.label);
            Ok(Translated::new(
                quote!(#label for #written in (#start #limits #end) #shadow),
                quote!(For {
                    pattern: #pattern, bounds: &[#(#bounds),*], inclusive: #inclusive, body: &#tree
                }),
            ))
        })
    }

    fn within(
        &mut self,
        label: &Option<Label>,
        is_loop: bool,
        translate: impl FnOnce(&mut Self) -> Result<Translated>,
    ) -> Result<Translated> {
        self.exits.push(Exit { label: label.as_ref().map(|label| label.name.clone()), is_loop });
        let translated = self.scoped(translate);
        self.exits.pop();
        translated
    }

    /// Returns how many loops and labelled blocks lie between a `break` or `continue` and its
    /// target.
    fn depth(&self, label: &Option<Lifetime>, jump: impl ToTokens) -> Result<usize> {
        let mut depths = (self.exits.iter().rev().enumerate())
            .filter(|(_, exit)| if label.is_some() { exit.label == *label } else { exit.is_loop })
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
