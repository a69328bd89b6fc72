//! Translates patterns. The shadow keeps them as written, so each has only a tree.

use std::collections::HashMap;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Expr, Ident, Lit, Pat, PatIdent, PatOr, Path, RangeLimits, Result, Token, UnOp};

use super::body::Body;
use super::expression::unwrapped;
use super::{is_capitalised, optional, refuse};
use crate::Support;
use crate::model::member_name;

const UNSUPPORTED: &str = "this pattern is not supported in device code: use a guard";

/// The variables of one pattern so far, with their numbers.
type Bound = HashMap<Ident, usize>;

/// Returns whether `path` is this variant of `Option`, and not one of an enum of the user's.
fn is_of_option(path: &Path, variant: &str) -> bool {
    let mut names = path.segments.iter().rev().map(|segment| &segment.ident);
    names.next().is_some_and(|name| name == variant) && names.next().is_none_or(|ty| ty == "Option")
}

/// Returns the last name in `path` if a type stands before it, so that it may be a variant's own.
pub fn variant_name(path: &Path) -> Option<String> {
    let mut names = path.segments.iter().rev().map(|segment| &segment.ident);
    let name = names.next()?;
    names.next().is_some_and(is_capitalised).then(|| name.unraw().to_string())
}

/// Gives a pattern of fields the name of its variant, if `path` may be one.
fn named(path: &Path, pattern: TokenStream) -> TokenStream {
    match variant_name(path) {
        Some(name) => quote!(Named(#name, &#Support::Pattern::#pattern)),
        None => pattern,
    }
}

impl Body {
    /// Declares the pattern's variables and returns a constant expression of type `Pattern`.
    pub fn pattern(&mut self, pattern: &Pat) -> Result<TokenStream> {
        self.subpattern(pattern, None)
    }

    /// Declares the variables of a pattern that cannot fail, and returns its `Pattern`. In such a
    /// pattern, a capitalised name is a variable too.
    pub fn irrefutable(&mut self, pattern: &Pat) -> Result<TokenStream> {
        self.is_irrefutable = true;
        let translated = self.pattern(pattern);
        self.is_irrefutable = false;
        translated
    }

    /// Translates a part of a pattern. Within an alternative of `|`, `earlier` holds the variables
    /// of the alternatives before it.
    fn subpattern(
        &mut self,
        pattern: &Pat,
        mut earlier: Option<&mut Bound>,
    ) -> Result<TokenStream> {
        let variant = match pattern {
            Pat::Paren(inner) => return self.subpattern(&inner.pat, earlier),
            Pat::Type(annotated) => return self.subpattern(&annotated.pat, earlier),
            Pat::Wild(_) => quote!(Any),
            Pat::Ident(name) if name.ident == "None" => quote!(None),
            Pat::Path(name) if is_of_option(&name.path, "None") => quote!(None),
            Pat::Ident(name)
                if is_capitalised(&name.ident) && (!self.is_irrefutable || earlier.is_some()) =>
            {
                self.equals(&name.ident)
            }
            Pat::Path(name) => self.equals(name),
            Pat::Ident(name) => self.name(name, earlier)?,
            Pat::Reference(reference) => {
                let inner = self.subpattern(&reference.pat, earlier)?;
                quote!(Deref(&#inner))
            }
            Pat::TupleStruct(some) if is_of_option(&some.path, "Some") => {
                match some.elems.first() {
                    Some(inner) if !matches!(inner, Pat::Rest(_)) => {
                        let inner = self.subpattern(inner, earlier)?;
                        quote!(Some(&#inner))
                    }
                    _ => quote!(Some(&#Support::Pattern::Any)),
                }
            }
            Pat::TupleStruct(tuple) => named(&tuple.path, self.sequence(&tuple.elems, earlier)?),
            Pat::Tuple(tuple) => self.sequence(&tuple.elems, earlier)?,
            Pat::Slice(array) => self.sequence(&array.elems, earlier)?,
            Pat::Struct(structure) => {
                let names = structure.fields.iter().map(|field| member_name(&field.member));
                let fields = self.subpatterns(structure.fields.iter().map(|f| &*f.pat), earlier)?;
                named(&structure.path, quote!(Fields(&[#((#names, #fields)),*])))
            }
            Pat::Or(PatOr { cases, .. }) => {
                let mut bound = Bound::new();
                let cases = self.subpatterns(cases, Some(earlier.take().unwrap_or(&mut bound)))?;
                quote!(Or(&[#(#cases),*]))
            }
            Pat::Lit(literal) => {
                let limit = limit_of_literal(&literal.lit, false)?;
                quote!(Compare(&[(#Support::Primitive::Eq, #limit)]))
            }
            Pat::Range(range) => {
                let is_closed = matches!(range.limits, RangeLimits::Closed(_));
                let below = if is_closed { quote!(Le) } else { quote!(Lt) };
                let mut limits = vec![];
                for (comparison, end) in [(quote!(Ge), &range.start), (below, &range.end)] {
                    let limit = end.as_deref().map(|end| self.limit(end)).transpose()?;
                    limits.extend(
                        limit.map(|limit| quote!((#Support::Primitive::#comparison, #limit))),
                    );
                }
                quote!(Compare(&[#(#limits),*]))
            }
            _ => return refuse(pattern, UNSUPPORTED),
        };
        Ok(quote!(#Support::Pattern::#variant))
    }

    fn subpatterns<'a>(
        &mut self,
        patterns: impl IntoIterator<Item = &'a Pat>,
        mut earlier: Option<&mut Bound>,
    ) -> Result<Vec<TokenStream>> {
        patterns
            .into_iter()
            .map(|pattern| self.subpattern(pattern, earlier.as_deref_mut()))
            .collect()
    }

    fn name(&mut self, name: &PatIdent, mut earlier: Option<&mut Bound>) -> Result<TokenStream> {
        let known = earlier.as_ref().and_then(|bound| bound.get(&name.ident).copied());
        let (variable, again) =
            (known.unwrap_or_else(|| self.declare(name.ident.clone())), known.is_some());
        if let Some(bound) = &mut earlier {
            bound.insert(name.ident.clone(), variable);
        }
        let binding = match (name.by_ref, name.mutability) {
            (Some(_), Some(_)) => quote!(Mutable),
            (Some(_), None) => quote!(Reference),
            (None, Some(_)) => quote!(Value),
            (None, None) => quote!(Default),
        };
        let bind = quote!(Bind { variable: #variable, binding: #Support::Binding::#binding, again: #again });
        match &name.subpat {
            None => Ok(bind),
            Some((_, inner)) if matches!(**inner, Pat::Rest(_)) => {
                refuse(name, "in device code, take the rest with a range, as in `&a[1..]`")
            }
            Some((_, inner)) => {
                let inner = self.subpattern(inner, earlier)?;
                Ok(quote!(Both(&[#inner, #Support::Pattern::#bind])))
            }
        }
    }

    fn sequence(
        &mut self,
        patterns: &Punctuated<Pat, Token![,]>,
        mut earlier: Option<&mut Bound>,
    ) -> Result<TokenStream> {
        let rest = patterns.iter().position(|pattern| matches!(pattern, Pat::Rest(_)));
        let first = patterns.iter().take(rest.unwrap_or(usize::MAX));
        let first = self.subpatterns(first, earlier.as_deref_mut())?;
        let last = rest.map(|rest| self.subpatterns(patterns.iter().skip(rest + 1), earlier));
        let last = optional(last.transpose()?.map(|last| quote!(&[#(#last),*])));
        Ok(quote!(Sequence(&[#(#first),*], #last)))
    }

    fn equals(&mut self, constant: impl ToTokens) -> TokenStream {
        let limit = self.limit_of_constant(constant);
        quote!(Compare(&[(#Support::Primitive::Eq, #limit)]))
    }

    fn limit_of_constant(&mut self, path: impl ToTokens) -> TokenStream {
        let fact = self
            .fact(quote_spanned!(path.span()=> #Support::slot().constant_fact(&const { #path })));
        quote!(#Support::Limit::Constant(#fact))
    }

    fn limit(&mut self, end: &Expr) -> Result<TokenStream> {
        match unwrapped(end) {
            Expr::Lit(literal) => limit_of_literal(&literal.lit, false),
            Expr::Unary(negated) => match (negated.op, unwrapped(&negated.expr)) {
                (UnOp::Neg(_), Expr::Lit(literal)) => limit_of_literal(&literal.lit, true),
                _ => refuse(end, UNSUPPORTED),
            },
            constant => Ok(self.limit_of_constant(constant)),
        }
    }
}

fn limit_of_literal(literal: &Lit, is_negated: bool) -> Result<TokenStream> {
    let sign = if is_negated { "-" } else { "" };
    let float = |digits: &str| {
        let digits = format!("{sign}{digits}");
        let (single, double) = (digits.parse().ok()?, digits.parse().ok()?);
        let (single, double) = (f32::to_bits(single), f64::to_bits(double));
        Some(quote!(Float(#single, #double)))
    };
    let limit = match literal {
        Lit::Bool(value) => Some(quote!(Integer(#value as u128))),
        Lit::Byte(value) => Some(quote!(Integer(#value as u128))),
        Lit::Float(value) => float(value.base10_digits()),
        Lit::Int(value) if value.suffix().starts_with('f') => float(value.base10_digits()),
        Lit::Int(value) => {
            let digits = format!("{sign}{}", value.base10_digits());
            let bits = digits.parse().or_else(|_| digits.parse().map(i128::cast_unsigned));
            bits.ok().map(|bits: u128| quote!(Integer(#bits)))
        }
        _ => None,
    };
    limit.map_or_else(|| refuse(literal, UNSUPPORTED), |limit| Ok(quote!(#Support::Limit::#limit)))
}

/// Returns whether `pattern` binds a variable within an alternative of some `|`.
pub fn binds_within_alternatives(pattern: &Pat) -> bool {
    #[derive(Default)]
    struct Finder {
        depth: usize,
        found: bool,
    }

    impl Visit<'_> for Finder {
        fn visit_pat_or(&mut self, alternatives: &PatOr) {
            self.depth += 1;
            syn::visit::visit_pat_or(self, alternatives);
            self.depth -= 1;
        }

        fn visit_pat_ident(&mut self, name: &PatIdent) {
            self.found |= self.depth > 0 && !is_capitalised(&name.ident);
            syn::visit::visit_pat_ident(self, name);
        }
    }

    let mut finder = Finder::default();
    finder.visit_pat(pattern);
    finder.found
}
