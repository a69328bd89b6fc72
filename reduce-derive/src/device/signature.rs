//! One function's twin: its signature, and the emitter in it.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{
    Attribute, Block, ConstParam, Expr, FnArg, GenericParam, Generics, Ident, Macro, Receiver,
    ReceiverKind, Result, ReturnType, Safety, Signature, Stmt, Type, TypeParam, TypeParamBound,
    WherePredicate, parse_quote,
};

use super::body::{Body, Parameter};
use super::forwarder::yields_to_numbers;
use super::{allow_lints, local, refuse, twin_name};
use crate::Support;

/// A function, with a name for each `impl Fn` among its parameters.
pub struct Function<'a> {
    pub attributes: &'a [Attribute],
    pub signature: Signature,
    /// The type and const parameters that a turbofish gives.
    explicit: Vec<TokenStream>,
    /// Whether the function restates another crate's code, and so has its own bounds, `target!` and
    /// `portable!`.
    is_mirror: bool,
}

impl<'a> Function<'a> {
    pub fn new(attributes: &'a [Attribute], original: &Signature, is_mirror: bool) -> Result<Self> {
        if original.asyncness.is_some() || !matches!(original.safety, Safety::Default) {
            return refuse(
                &original.ident,
                "a device function can be neither `async` nor `unsafe`",
            );
        }
        if let result @ Type::ImplTrait(_) = result_type(original) {
            return refuse(result, "in device code, name the result's type");
        }
        let mut signature = original.clone();
        for (position, input) in signature.inputs.iter_mut().enumerate() {
            let FnArg::Typed(typed) = input else { continue };
            let ty = behind_references(&mut typed.ty).0;
            match ty {
                Type::ImplTrait(anonymous) => {
                    let (name, bounds) = (format_ident!("__Impl{position}"), &anonymous.bounds);
                    signature.generics.params.push(parse_quote!(#name: #bounds));
                    *ty = parse_quote!(#name);
                }
                Type::TraitObject(_) => {
                    return refuse(ty, "device code has no `dyn`: use a type parameter");
                }
                _ => {}
            }
        }
        if !is_mirror && let Some(bound) = iterator_bound(&signature.generics) {
            return refuse(
                bound,
                "a device function takes no iterator: pass the slice, the array or the bounds, and iterate here",
            );
        }
        let explicit = original.generics.params.iter().filter_map(|parameter| match parameter {
            GenericParam::Type(TypeParam { ident, .. })
            | GenericParam::Const(ConstParam { ident, .. }) => Some(quote!(#ident)),
            GenericParam::Lifetime(_) => None,
        });
        Ok(Self { attributes, signature, explicit: explicit.collect(), is_mirror })
    }

    /// Returns the path of the function itself, as its twin or its forwarder writes it.
    pub fn path(&self, owner: &TokenStream) -> TokenStream {
        let name = self.name_with_generics();
        quote!(#owner::#name)
    }

    /// Returns the function's name, with its own generic parameters in a turbofish.
    pub fn name_with_generics(&self) -> TokenStream {
        let (name, explicit) = (&self.signature.ident, &self.explicit);
        quote!(#name::<#(#explicit),*>)
    }

    /// Returns an expression for the function at `path`, instantiated for this one's parameters.
    pub fn instance(&self, path: &TokenStream) -> TokenStream {
        let (function, types) =
            (local("function"), self.signature.inputs.iter().map(parameter_type));
        let arguments = types.map(|ty| quote!(#Support::slot::<#ty>().get()));
        quote!({
            // The call, which never runs, infers the generic arguments that `path` leaves out.
            let #function = #path;
            let _ = || { #function(#(#arguments),*); };
            #function
        })
    }

    /// Returns whether this method of a trait can only be called on a `Sized` type.
    pub fn needs_size(&self) -> bool {
        let receiver = self.signature.receiver();
        !receiver.is_some_and(|receiver| matches!(receiver.kind, ReceiverKind::Reference(..)))
            || mentions_self(&self.signature)
    }

    /// Returns the `StandsFor` of a trait's method. `owner` is `<Self as Trait>`.
    pub fn of_trait(&self, owner: &TokenStream) -> TokenStream {
        let (function, name) = (self.instance(&self.path(owner)), self.signature.ident.to_string());
        let yields = yields_to_numbers(&self.signature);
        quote!(#Support::StandsFor::of_trait(&#function, #owner::__OUTRANKED, #name, #yields))
    }

    /// Returns the twin's signature, which has the function's parameters and a result that carries
    /// the emitter's type. `outer` names the generic parameters of the enclosing item, and `owner`
    /// is the type that the function belongs to.
    pub fn twin_signature(&self, outer: &[TokenStream], owner: &TokenStream) -> Signature {
        let mut twin = self.signature.clone();
        twin.ident = twin_name(&twin.ident);
        twin.constness = None;
        if !self.is_mirror {
            require_reducible(&mut twin.generics, &self.signature.generics);
        }
        for input in &mut twin.inputs {
            match input {
                FnArg::Typed(typed) => *typed.pat = parse_quote!(_),
                FnArg::Receiver(receiver) => receiver.mutability = None,
            }
        }
        let (result, own) = (result_type(&twin), parameter_names(&twin.generics));
        let types = twin.inputs.iter().map(|input| match input {
            FnArg::Receiver(Receiver { kind: ReceiverKind::Value, .. }) => parse_quote!(#owner),
            _ => parameter_type(input),
        });
        twin.output = parse_quote! {
            -> #Support::Call<#result, impl #Support::Emit + use<#(#outer,)* #(#own),*>, #owner, fn(#(#types),*)>
        };
        twin
    }

    /// Returns the twin as an item.
    pub fn twin(&self, head: TokenStream, emitter: &TokenStream) -> TokenStream {
        self.twin_with_originals(head, emitter, None)
    }

    /// Returns the twin as an item. A mirror's has a closure that recognises its original functions.
    pub fn twin_with_originals(
        &self,
        head: TokenStream,
        emitter: &TokenStream,
        is_original: Option<TokenStream>,
    ) -> TokenStream {
        let (inherited, allow) = (inherited(self.attributes), allow_lints());
        let originals = is_original.map(|closure| quote!(.with_originals(#closure)));
        quote!(#(#inherited)* #[doc(hidden)] #allow #head { #Support::Call::new(#emitter) #originals })
    }

    /// Returns the emitter: a closure that runs `check` and then describes the function.
    /// `stands_for` is an expression of type `StandsFor`, or `None` if the function's name can mean
    /// no other function.
    pub fn emitter(
        &self,
        block: &Block,
        check: &TokenStream,
        stands_for: Option<TokenStream>,
    ) -> Result<TokenStream> {
        let mut body = Body::default();
        body.is_mirror = self.is_mirror;
        body.is_const = self.signature.constness.is_some();
        body.changes_receiver = (self.signature.receiver()).is_some_and(|receiver| {
            matches!(receiver.kind, ReceiverKind::Reference(_, _, Some(_)))
        });
        let closures = closure_parameters(&self.signature.generics);
        let mut parameters = vec![];
        for input in &self.signature.inputs {
            let binding = match input {
                FnArg::Typed(typed) => (*typed.pat).clone(),
                FnArg::Receiver(_) => {
                    let this = local("self");
                    parse_quote!(mut #this)
                }
            };
            let mut ty = parameter_type(input);
            let slot = quote_spanned!(ty.span()=> #Support::slot::<#ty>());
            let ty = match behind_references(&mut ty) {
                (Type::Path(name), references)
                    if closures.iter().any(|&f| name.path.is_ident(f)) =>
                {
                    let borrows = std::iter::repeat_n(quote!(.borrowed()), references);
                    quote!(#Support::Type::closure::<#name>() #(#borrows)*)
                }
                (ty, _) => quote_spanned!(ty.span()=> #slot.ty()),
            };
            parameters.push(Parameter {
                pattern: body.irrefutable(&binding)?,
                binding: quote!(#binding),
                slot,
                ty,
            });
        }

        let result = result_type(&self.signature);
        let result = quote_spanned!(result.span()=> #Support::slot::<#result>());
        let (name, types) = (&self.signature.ident, parameters.iter().map(|p| &p.ty));
        let statements = match sole_macro(block).filter(|_| self.is_mirror) {
            Some(Macro { path, tokens, .. }) if path.is_ident("target") => {
                quote!(Ok(#Support::Callee::new(#tokens, &[#(#types),*], #result.ty())))
            }
            Some(Macro { path, .. }) if path.is_ident("portable") => {
                quote!(<#Support::portable::functions::#name as #Support::portable::Portable>::callee(T::TYPE))
            }
            _ => body.finish(&name.to_string(), &parameters, &result, block)?,
        };
        Ok(match stands_for {
            Some(original) => {
                let emitted = local("emitted");
                quote!(|| -> #Support::Emitted {
                    #check
                    let #emitted: #Support::Emitted = { #statements };
                    ::core::result::Result::Ok(#emitted?.standing_for(#original))
                })
            }
            // The inner block keeps the items of the body from hiding the names in `check`.
            None => quote!(|| -> #Support::Emitted { #check { #statements } }),
        })
    }
}

/// Returns the macro call in `block`, if the block holds nothing else.
pub fn sole_macro(block: &Block) -> Option<&Macro> {
    match &block.stmts[..] {
        [Stmt::Expr(Expr::Macro(call), None)] => Some(&call.mac),
        _ => None,
    }
}

/// Returns the type behind the references of `ty`, and the number of those references.
fn behind_references(ty: &mut Type) -> (&mut Type, usize) {
    match ty {
        Type::Reference(reference) => {
            let (target, references) = behind_references(&mut reference.elem);
            (target, references + 1)
        }
        other => (other, 0),
    }
}

/// Returns the type parameters that are bound to be closures.
fn closure_parameters(generics: &Generics) -> Vec<&Ident> {
    let is_call = |bound: &TypeParamBound| match bound {
        TypeParamBound::Trait(bound) => (bound.path.segments.last())
            .is_some_and(|last| ["Fn", "FnMut", "FnOnce"].iter().any(|name| last.ident == name)),
        _ => false,
    };
    let predicates = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let in_clause = predicates.filter_map(|predicate| match predicate {
        WherePredicate::Type(bounded) if bounded.bounds.iter().any(is_call) => {
            match &bounded.bounded_ty {
                Type::Path(name) => name.path.get_ident(),
                _ => None,
            }
        }
        _ => None,
    });
    let in_place = generics.type_params().filter(|parameter| parameter.bounds.iter().any(is_call));
    in_place.map(|parameter| &parameter.ident).chain(in_clause).collect()
}

/// Returns whether the type `Self` stands anywhere in `signature`.
fn mentions_self(signature: &Signature) -> bool {
    struct Finder(bool);

    impl Visit<'_> for Finder {
        fn visit_path(&mut self, path: &syn::Path) {
            self.0 |= path.is_ident("Self");
            syn::visit::visit_path(self, path);
        }
    }

    let mut finder = Finder(false);
    finder.visit_signature(signature);
    finder.0
}

/// Returns the attributes that a twin shares with its original.
pub fn inherited(attributes: &[Attribute]) -> impl Iterator<Item = &Attribute> {
    attributes
        .iter()
        .filter(|attribute| ["cfg", "allow"].iter().any(|name| attribute.path().is_ident(name)))
}

pub fn parameter_names(generics: &Generics) -> Vec<TokenStream> {
    let types = generics.type_params().map(|parameter| &parameter.ident);
    let constants = generics.const_params().map(|parameter| &parameter.ident);
    types.chain(constants).map(|name| quote!(#name)).collect()
}

/// Adds a `Reducible` bound to `target` for each type parameter of `source` that is not a closure.
pub fn require_reducible(target: &mut Generics, source: &Generics) {
    let closures = closure_parameters(source);
    let names = source.type_params().map(|parameter| &parameter.ident);
    for name in names.filter(|name| !closures.contains(name)) {
        target.make_where_clause().predicates.push(parse_quote!(#name: ::reducible::Reducible));
    }
}

pub fn parameter_type(input: &FnArg) -> Type {
    match input {
        FnArg::Typed(typed) => (*typed.ty).clone(),
        FnArg::Receiver(receiver) => match &receiver.kind {
            ReceiverKind::Reference(_, _, mutability) => parse_quote!(&#mutability Self),
            ReceiverKind::Typed(_, ty) => (**ty).clone(),
            _ => parse_quote!(Self),
        },
    }
}

pub fn result_type(signature: &Signature) -> Type {
    match &signature.output {
        ReturnType::Default => parse_quote!(()),
        ReturnType::Type(_, ty) => (**ty).clone(),
    }
}

/// Returns the first bound that makes a type an iterator.
fn iterator_bound(generics: &Generics) -> Option<&syn::TraitBound> {
    struct Finder<'a>(Option<&'a syn::TraitBound>);

    impl<'a> syn::visit::Visit<'a> for Finder<'a> {
        fn visit_trait_bound(&mut self, bound: &'a syn::TraitBound) {
            if bound
                .path
                .segments
                .last()
                .is_some_and(|last| super::known::is_iterator_trait(&last.ident))
            {
                self.0.get_or_insert(bound);
            }
        }
    }

    let mut finder = Finder(None);
    syn::visit::Visit::visit_generics(&mut finder, generics);
    finder.0
}
