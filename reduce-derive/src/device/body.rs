//! Holds the state of one body's translation, and builds the emitter that it ends up in.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Attribute, Block, ExprCall, Ident, Item, Lifetime, Path, Result, Stmt};

use super::pattern::variant_name;
use super::{local, options, refuse};
use crate::Support;

/// The translation of one expression, as a shadow and a tree.
pub struct Translated {
    /// The Rust code that rustc type-checks.
    pub shadow: TokenStream,
    /// A constant expression of type `Node`.
    pub tree: TokenStream,
}

impl Translated {
    pub fn new(shadow: TokenStream, node: TokenStream) -> Self {
        Self { shadow, tree: quote!(#Support::Node::#node) }
    }

    /// Gives a struct's literal the name of its variant, if `path` may be one.
    pub fn named(self, path: &Path) -> Self {
        match (variant_name(path), &self.tree) {
            (Some(name), tree) => Self::new(self.shadow, quote!(Named(#name, &#tree))),
            (None, _) => self,
        }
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
    /// An expression for its `Type`.
    pub ty: TokenStream,
}

/// A loop, or a block with a label.
pub struct Exit {
    pub label: Option<Lifetime>,
    pub is_loop: bool,
}

#[derive(Default)]
pub struct Body {
    pub is_mirror: bool,
    /// Whether the function is a `const fn`, whose host copy is the body as it was written.
    pub is_const: bool,
    /// Whether the function takes `&mut self`.
    pub changes_receiver: bool,
    /// Whether the pattern being translated cannot fail, so that each name in it is a variable.
    pub is_irrefutable: bool,
    /// Whether this is the body of a `device_fn!`.
    pub has_captures: bool,
    slots: Vec<Ident>,
    facts: Vec<TokenStream>,
    /// All variables declared so far. A variable's position here is its number in the tree.
    variables: Vec<Ident>,
    /// The numbers of the variables in scope, innermost last.
    scope: Vec<usize>,
    /// The numbers of the variables that were read, in order.
    pub uses: Vec<usize>,
    /// The loops and labelled blocks that a `break` can leave, innermost last.
    pub exits: Vec<Exit>,
    /// Statements that must succeed before the function is lowered.
    pub checks: Vec<TokenStream>,
}

impl Body {
    /// Declares a new slot. Type errors that involve it point at `span`.
    pub fn slot(&mut self, span: Span) -> Ident {
        // With the macro's hygiene, rustc would point at the attribute instead.
        let slot = Ident::new(&format!("__reducible_slot{}", self.slots.len()), span);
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
        (
            quote_spanned!(span=> #slot.at(#shadow)),
            self.fact(quote_spanned!(span=> #slot.type_fact())),
        )
    }

    /// Translates a constant expression, which rustc evaluates as `value` at the type that it has
    /// in the shadow.
    pub fn constant(&mut self, shadow: impl ToTokens, value: TokenStream) -> Translated {
        let slot = self.slot(shadow.span());
        let fact = self.fact(quote_spanned!(shadow.span()=> #slot.constant_fact(&#value)));
        Translated::new(quote!(#slot.at(#shadow)), quote!(Constant(#fact)))
    }

    /// Translates a call without arguments, which the host evaluates in the GPU's place.
    pub fn evaluated(&mut self, call: &ExprCall) -> Translated {
        let (slot, text) = (self.slot(call.span()), call.to_token_stream().to_string());
        let text = text.replace(' ', "");
        let fact = self.fact(quote_spanned!(call.span()=> #slot.evaluated_fact(#text, || #call)));
        Translated::new(quote!(#slot.at(#call)), quote!(Constant(#fact)))
    }

    /// Brings a variable into scope and returns its number.
    pub fn declare(&mut self, name: Ident) -> usize {
        self.scope.push(self.variables.len());
        self.variables.push(name);
        self.variables.len() - 1
    }

    /// Returns how many variables have been declared so far.
    pub fn variable_count(&self) -> usize {
        self.variables.len()
    }

    /// Returns whether a variable called `name` is in scope.
    pub fn has_variable(&self, name: &Ident) -> bool {
        name == "self" || self.scope.iter().any(|&number| self.variables[number] == *name)
    }

    /// Reads the variable called `name`, if one is in scope.
    pub fn variable(&mut self, name: &Ident) -> Option<Translated> {
        let mut this = local("self");
        this.set_span(this.span().located_at(name.span()));
        let name = if name == "self" { &this } else { name };
        // Under `macro_rules!` hygiene, equal text is not yet the same name. Each candidate is
        // therefore bound to its number, and rustc picks.
        let candidates: Vec<_> = (self.scope.iter())
            .map(|&number| (&self.variables[number], number))
            .filter(|(candidate, _)| *candidate == name)
            .inspect(|&(_, number)| self.uses.push(number))
            .map(|(candidate, number)| quote!(let #candidate = #number;))
            .collect();
        (!candidates.is_empty())
            .then(|| Translated::new(quote!(#name), quote!(Variable({ #(#candidates)* #name }))))
    }

    /// Runs `translate`, then forgets the variables that it declared.
    pub fn scoped<T>(&mut self, translate: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let depth = self.scope.len();
        let translated = translate(self);
        self.scope.truncate(depth);
        translated
    }

    /// Returns the statements of a twin's emitter.
    pub fn finish(
        mut self,
        name: &str,
        parameters: &[Parameter],
        result: &TokenStream,
        block: &Block,
    ) -> Result<TokenStream> {
        refuse_conditional_code(block)?;
        // The facts name the block's constants too, so its items go around all three forms.
        let (items, stmts): (Vec<_>, _) = block.stmts.iter().cloned().partition(|statement| {
            matches!(
                statement,
                Stmt::Item(Item::Const(_) | Item::Use(_) | Item::Type(_) | Item::Fn(_))
            )
        });
        let Translated { shadow, tree } = self.block(&Block { stmts, ..block.clone() })?;
        let Self { is_mirror, changes_receiver, slots, facts, variables, checks, .. } = &self;
        let bindings = parameters.iter().map(|parameter| &parameter.binding);
        let patterns = parameters.iter().map(|parameter| &parameter.pattern);
        let arguments = parameters.iter().map(|parameter| &parameter.slot);
        let types = parameters.iter().map(|parameter| &parameter.ty);
        let checks_overflow = options::checks_overflow();
        let new_slot = quote!(#Support::slot());
        Ok(quote! {
            use #Support::mirrors::methods::*;
            #(#items)*
            // This fails to compile if a name that was taken for a variable is really a constant.
            #({ let #variables @ _ = (); })*
            #(let #slots = #new_slot;)*
            #result.returns(|| {
                #Support::dead();
                #(let #bindings = #arguments.get();)*
                #shadow
            });
            #(#checks)*
            const __TREE: #Support::Tree = #Support::Tree {
                name: #name, is_mirror: #is_mirror, changes_receiver: #changes_receiver,
                checks_overflow: #checks_overflow,
                parameters: &[#(#patterns),*], body: #tree,
            };
            ::core::result::Result::Ok(#Support::Callee::new(
                #Support::Target::body(&__TREE, [#(#facts),*]),
                &[#(#types),*],
                #result.ty(),
            ))
        })
    }
}

/// Refuses `cfg` within a body. A macro sees code before `cfg` prunes it, so the twin would keep
/// what the CPU drops.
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
