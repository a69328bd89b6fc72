//! The state of one body's translation, and the closure that it ends up in.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Attribute, Block, Ident, Lifetime, Result};

use super::{local, refuse};
use crate::Support;

/// One expression, translated.
pub struct Split {
    /// Rust for rustc to type-check.
    pub shadow: TokenStream,
    /// A constant expression of type `Node`.
    pub tree: TokenStream,
}

impl Split {
    pub fn new(shadow: TokenStream, node: TokenStream) -> Self {
        Self { shadow, tree: quote!(#Support::Node::#node) }
    }
}

/// A parameter of the function being translated.
pub struct Parameter {
    /// The pattern that binds it in the shadow.
    pub binding: TokenStream,
    /// A constant expression of type `Pattern`.
    pub pattern: TokenStream,
    /// An expression for a slot of its type.
    pub slot: TokenStream,
}

#[derive(Default)]
pub struct Body {
    slots: Vec<Ident>,
    facts: Vec<TokenStream>,
    /// Every variable so far. Its position is its number in the tree.
    variables: Vec<Ident>,
    /// The numbers of the variables in scope, innermost last.
    scope: Vec<usize>,
    /// The labels of the enclosing loops, innermost last.
    pub loops: Vec<Option<Lifetime>>,
}

impl Body {
    /// A new slot. Type errors that involve it point at `span`.
    pub fn slot(&mut self, span: Span) -> Ident {
        let mut slot = local(&format!("slot{}", self.slots.len()));
        slot.set_span(slot.span().located_at(span));
        self.slots.push(slot.clone());
        slot
    }

    /// Adds an expression of type `Fact` and returns its number.
    pub fn fact(&mut self, fact: TokenStream) -> usize {
        self.facts.push(fact);
        self.facts.len() - 1
    }

    /// Wraps `shadow` so that its type becomes a fact.
    pub fn typed(&mut self, shadow: TokenStream, span: Span) -> (TokenStream, usize) {
        let slot = self.slot(span);
        (quote!(#slot.at(#shadow)), self.fact(quote_spanned!(span=> #slot.type_fact())))
    }

    /// An expression that rustc evaluates, as `value`, at the type that it has in the shadow.
    pub fn constant(&mut self, shadow: impl ToTokens, value: TokenStream) -> Split {
        let slot = self.slot(shadow.span());
        let fact = self.fact(quote_spanned!(shadow.span()=> #slot.constant_fact(&#value)));
        Split::new(quote!(#slot.at(#shadow)), quote!(Constant(#fact)))
    }

    /// Brings a variable into scope and returns its number.
    pub fn declare(&mut self, name: Ident) -> usize {
        self.scope.push(self.variables.len());
        self.variables.push(name);
        self.variables.len() - 1
    }

    /// Reads the variable called `name`, if one is in scope.
    pub fn variable(&self, name: &Ident) -> Option<Split> {
        let name = if name == "self" { &local("self") } else { name };
        // Under `macro_rules!` hygiene, equal text is not yet the same name. Each candidate is
        // therefore bound to its number, and rustc picks.
        let candidates: Vec<_> = (self.scope.iter())
            .map(|&number| (&self.variables[number], number))
            .filter(|(candidate, _)| *candidate == name)
            .map(|(candidate, number)| quote!(let #candidate = #number;))
            .collect();
        (!candidates.is_empty())
            .then(|| Split::new(quote!(#name), quote!(Variable({ #(#candidates)* #name }))))
    }

    /// Runs `translate`, then forgets the variables that it declared.
    pub fn scoped<T>(&mut self, translate: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let depth = self.scope.len();
        let translated = translate(self);
        self.scope.truncate(depth);
        translated
    }

    /// The statements of a twin's emitter, which has a `__builder` in scope.
    pub fn finish(
        mut self,
        name: &str,
        parameters: &[Parameter],
        result: &TokenStream,
        block: &Block,
    ) -> Result<TokenStream> {
        refuse_conditional_code(block)?;
        let Split { shadow, tree } = self.block(block)?;
        let Self { slots, facts, variables, .. } = &self;
        let bindings = parameters.iter().map(|parameter| &parameter.binding);
        let patterns = parameters.iter().map(|parameter| &parameter.pattern);
        let types: Vec<_> = parameters.iter().map(|parameter| &parameter.slot).collect();
        let (builder, new_slot) = (local("builder"), quote!(#Support::slot()));
        Ok(quote! {
            use #Support::methods::*;
            // Fails if a name taken for a variable is really a constant.
            #({ let #variables @ _ = (); })*
            #(let #slots = #new_slot;)*
            #result.returns(|| {
                #Support::dead();
                #(let #bindings = #types.get();)*
                #shadow
            });
            const __TREE: #Support::Tree =
                #Support::Tree { name: #name, parameters: &[#(#patterns),*], body: #tree };
            #builder.function(&__TREE, &[#(#types.ty()),*], #result.ty(), &[#(#facts),*])
        })
    }
}

/// A macro sees code before `cfg` prunes it, so the twin would keep what the CPU drops.
fn refuse_conditional_code(block: &Block) -> Result<()> {
    struct Finder<'a>(Option<&'a Attribute>);

    impl<'a> Visit<'a> for Finder<'a> {
        fn visit_attribute(&mut self, attribute: &'a Attribute) {
            if attribute.path().is_ident("cfg") || attribute.path().is_ident("cfg_attr") {
                self.0.get_or_insert(attribute);
            }
        }
    }

    let mut finder = Finder(None);
    finder.visit_block(block);
    finder.0.map_or(Ok(()), |found| refuse(found, "put `cfg` on a whole device function"))
}
