//! Makes the invisible parentheses of `macro_rules!` visible.
//!
//! rustc ignores them once a procedural macro has rebuilt them, so `$value * 2` would bind wrongly.

use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprParen};

pub struct Parenthesise;

impl VisitMut for Parenthesise {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        visit_mut::visit_expr_mut(self, expression);
        if let Expr::Group(group) = expression
            && matches!(
                *group.expr,
                Expr::Binary(_)
                    | Expr::Unary(_)
                    | Expr::Cast(_)
                    | Expr::Reference(_)
                    | Expr::Range(_)
            )
        {
            let (paren_token, expr) = (Default::default(), group.expr.clone());
            *expression = Expr::Paren(ExprParen { attrs: vec![], paren_token, expr });
        }
    }
}
