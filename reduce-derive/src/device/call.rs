//! Calls of functions, methods, constructors and closures.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Expr, ExprCall, ExprLit, ExprMethodCall, ExprPath, Ident, Index, Lit, Result};

use super::body::{Body, Translated};
use super::expression::unwrapped;
use super::host::portable_marker;
use super::{is_capitalised, known, local, numbered, own_mark_name, refuse, twin_name};
use crate::Support;

impl Body {
    pub fn method_call(&mut self, call: &ExprMethodCall) -> Result<Translated> {
        let (name, turbofish) = (&call.method, &call.turbofish);
        if name == "into" && call.args.is_empty() {
            let written = |value| quote!(#value.#name());
            return Ok(self.conversion(&call.receiver, name.span(), written)?.0);
        }
        let Translated { shadow: receiver, tree } = self.expression(&call.receiver)?;
        let kept: Vec<_> = call.args.iter().filter(|_| !is_expect(call)).collect();
        let (arguments, trees) = self.arguments(name, kept)?;
        let twin = twin_name(name);
        let receiver = match known::is_common_number_method(name) {
            true => quote_spanned!(name.span()=> #Support::mirrors::receiver(&(#receiver))),
            false => receiver,
        };
        let shadow = quote_spanned!(name.span()=> #receiver.#twin #turbofish(#(#arguments),*));
        let slot = self.slot(name.span());
        let site = self.method_site(call, &slot);
        Ok(self.twin_call(&slot, shadow, &quote!(call_fact(#site)), &[vec![tree], trees].concat()))
    }

    /// Returns the `Site` from which lowering tells whether the host copy calls the same method.
    /// `slot` is the slot of the twin's call.
    fn method_site(&self, call: &ExprMethodCall, slot: &Ident) -> TokenStream {
        if self.is_mirror {
            return quote!(#Support::Site::Exact);
        }
        let (name, text, is_const) = (&call.method, call.method.to_string(), self.is_const);
        let is_outranked = match known::is_standard_method(name) {
            true => quote!((&&#slot.owner()).outranked().#name),
            false => quote!(false),
        };
        let is_imported = super::optional(
            (known::needs_import(name) && call.args.is_empty())
                .then(|| quote!(!#Support::is_absent(#Support::Decoy.#name()))),
        );
        let (mark, owner) = (own_mark_name(name), local("owner"));
        let own_borrows = match known::is_common_number_method(name) {
            true => quote!(#slot.owner().own_borrows(|#owner| #owner.#mark())),
            false => quote!(false),
        };
        let is_portable = known::portable_arity(name).is_some();
        quote!(#Support::Site::Method {
            name: #text,
            is_concrete: (&&#slot.owner()).is_concrete(),
            is_const: #is_const,
            is_portable: #is_portable,
            is_outranked: #is_outranked,
            is_imported: #is_imported,
            own_borrows: #own_borrows,
        })
    }

    /// Adds a call of `function`, as it is written, to the call of its `twin`, to learn which function
    /// the path names. It returns that shadow, and the method call that gives the call's fact.
    fn path_site(
        &mut self,
        function: &ExprPath,
        arity: usize,
        twin: TokenStream,
    ) -> (TokenStream, TokenStream) {
        let name = &function.path.segments.last().expect("a path has a segment").ident;
        let names_trait = function.qself.as_ref().is_some_and(|owner| {
            owner.as_token.is_some() && owner.position + 1 == function.path.segments.len()
        });
        let is_recognised = mirror_of_owner(function).is_some();
        if self.is_mirror || names_trait && !is_recognised || is_from_desugaring(function) {
            return (twin, exact_call_fact());
        }
        let (slot, is_const) = (self.slot(name.span()), self.is_const);
        let new_slot = quote!(#Support::slot());
        let (parameters, arguments) = (local("parameters"), numbered("argument", arity));
        let other_result = known::has_stand_in_result(name).then(|| quote!(; #Support::dead()));
        let shadow = quote_spanned! {name.span()=>
            #Support::with_original_call(#twin, |#parameters| {
                #Support::dead();
                #(let #arguments = #new_slot.get();)*
                #parameters(#(#arguments),*);
                #slot.at(#function)(#(#arguments),*) #other_result
            })
        };
        let is_replaced = super::optional(
            portable_marker(function, arity)
                .map(|marker| quote!(!#is_const && #slot.is_replaced_by(#marker))),
        );
        let text = name.to_string();
        (shadow, quote!(path_call_fact(#slot, #text, #is_recognised, #is_replaced)))
    }

    pub fn call(&mut self, call: &ExprCall) -> Result<Translated> {
        let function = match unwrapped(&call.func) {
            Expr::Path(path) if !path.path.get_ident().is_some_and(|n| self.has_variable(n)) => {
                path
            }
            closure => {
                let Translated { shadow, tree } = self.expression(closure)?;
                let (arguments, trees) = self.expressions(&call.args)?;
                let shadow = quote!((#shadow)(#(#arguments),*));
                return Ok(Translated::new(shadow, quote!(Invoke(&#tree, &[#(#trees),*]))));
            }
        };
        let name = &function.path.segments.last().expect("a path has a segment").ident;
        let span = name.span();
        if owner(function).is_some_and(|owner| known::is_operator_trait(owner, name)) {
            return refuse(
                function,
                "in device code, write the operator, as in `a + b` or `|a, b| a + b`",
            );
        }
        match call.args.len() {
            // In a mirror, these functions belong to built-in numbers, so their values never
            // change.
            0 if known::is_constant_function(name) && self.is_mirror && name != "default" => {
                return Ok(self.constant(call, quote!(#call)));
            }
            0 if known::is_constant_function(name) => return Ok(self.evaluated(call)),
            1 if (name == "from" || name == "into") && is_associated(function) => {
                return self.conversion_by_path(function, &call.args[0]);
            }
            _ => {}
        }

        if !is_capitalised(name) {
            let (arguments, trees) = self.arguments(name, &call.args)?;
            let (shadow, fact) = match is_associated(function) {
                true => {
                    let twin = associated_twin(function, &arguments);
                    self.path_site(function, arguments.len(), twin)
                }
                false => (free_twin(function, &arguments), exact_call_fact()),
            };
            let slot = self.slot(span);
            return Ok(self.twin_call(&slot, shadow, &fact, &trees));
        }
        let (arguments, trees) = self.expressions(&call.args)?;
        if let ("Some", [tree]) = (name.to_string().as_str(), &trees[..]) {
            let (shadow, ty) = self.typed(quote!(#function(#(#arguments)*)), span);
            Ok(Translated::new(shadow, quote!(Some(#ty, &#tree))).named(&function.path))
        } else {
            // The shadow writes the call with braces, which only a constructor accepts.
            let positions = (0..trees.len()).map(Index::from);
            Ok(self
                .positional(quote!(#function { #(#positions: #arguments),* }), span, &trees)
                .named(&function.path))
        }
    }

    /// Translates `Owner::from(argument)` or `Owner::into(argument)`, which must prove to be standard.
    fn conversion_by_path(&mut self, function: &ExprPath, argument: &Expr) -> Result<Translated> {
        let name = &function.path.segments.last().expect("a path has a segment").ident;
        let (called, text) = (self.slot(name.span()), name.to_string());
        let written = |value| quote!(#called.at(#function)(#value));
        let (split, [from, to]) = self.conversion(argument, name.span(), written)?;
        if !self.is_mirror {
            let call = if name == "from" { quote!(FromCall) } else { quote!(IntoCall) };
            let standard = quote!((&&&&#Support::#call(#from, #to)).standard_functions());
            self.checks.push(quote!(#called.expect_standard(#text, &#standard)?;));
        }
        Ok(split)
    }

    /// Translates the call of a twin. `fact` is the method call on `slot` that describes it.
    fn twin_call(
        &mut self,
        slot: &Ident,
        shadow: TokenStream,
        fact: &TokenStream,
        arguments: &[TokenStream],
    ) -> Translated {
        let fact = self.fact(quote!(#slot.#fact));
        Translated::new(
            quote_spanned!(slot.span()=> #slot.call(#shadow)),
            quote!(Call(#fact, &[#(#arguments),*])),
        )
    }
}

/// Returns whether `call` is an `expect` with a message, which device code drops.
pub fn is_expect(call: &ExprMethodCall) -> bool {
    let is_text =
        |argument| matches!(unwrapped(argument), Expr::Lit(ExprLit { lit: Lit::Str(_), .. }));
    call.method == "expect" && call.args.len() == 1 && is_text(&call.args[0])
}

/// Returns the method call that gives the fact of a call which can only mean its twin's function.
fn exact_call_fact() -> TokenStream {
    quote!(call_fact(#Support::Site::Exact))
}

/// Returns the mirror of the foreign trait whose name the owner of `function` has, if any.
fn mirror_of_owner(function: &ExprPath) -> Option<Ident> {
    outermost_owner(function).and_then(known::mirror_of_trait)
}

/// Returns the call of the twin of an associated `function`.
fn associated_twin(function: &ExprPath, arguments: &[TokenStream]) -> TokenStream {
    let mut twin = function.clone();
    let last = twin.path.segments.last_mut().expect("a path has a segment");
    let (name, span) = (last.ident.clone(), last.ident.span());
    last.ident = twin_name(&last.ident);
    let last = last.clone();
    let mut ty = function.path.clone();
    ty.segments = ty.segments.into_iter().take_while(|s| s.ident != name).collect();

    if let Some(mirror) = mirror_of_owner(function) {
        // A foreign trait cannot hold the twin. The call of the original infers the types.
        let names = numbered("operand", arguments.len());
        quote_spanned!(span=> match (#(#arguments,)*) {
            (#(#names,)*) => {
                #function(#(#names),*);
                #Support::mirrors::#mirror::#last(#(#names),*)
            }
        })
    } else if let Some(half) = owner(function).filter(|ty| *ty == "f16" || *ty == "bf16")
        && (name == "to_f32" || name == "to_f64" || name == "from_f32")
    {
        // A path does not rank the twins of `num_traits` below a half float's own, so the trait is
        // named.
        quote_spanned!(half.span()=> <#ty as #Support::mirrors::HalfMethods<_>>::#last(#(#arguments),*))
    } else if let [receiver, others @ ..] = arguments
        && function.qself.is_none()
        && owner(function).is_some_and(known::is_lowercase_type)
        && known::is_common_number_method(&name)
    {
        quote_spanned!(span=> #Support::mirrors::receiver::<#ty>(&(#receiver)).#last(#(#others),*))
    } else {
        quote_spanned!(span=> #twin(#(#arguments),*))
    }
}

/// Returns the call of a free function's twin. The twin lives in a struct with the function's name,
/// so `use` imports both.
fn free_twin(function: &ExprPath, arguments: &[TokenStream]) -> TokenStream {
    let mut container = function.path.clone();
    let last = container.segments.last_mut().expect("a path has a segment");
    let (name, turbofish) = (last.ident.clone(), std::mem::take(&mut last.arguments));
    let own = quote_spanned!(name.span()=> #container::on_device #turbofish);
    let twin = match owner(function) {
        _ if !known::is_standard_function(&name) => own,
        Some(module) if !known::is_standard_module(module) => own,
        Some(_) => quote!(#Support::mirrors::free::#name::on_device #turbofish),
        // Only its crate's name tells bytemuck's function from a user's.
        None if name == "cast" => own,
        // The inner import lets a device function of the user's own come first.
        None => quote_spanned!(name.span()=> ({
            use #Support::mirrors::free::#name;
            { use self::*; #name::on_device #turbofish }
        })),
    };
    quote_spanned!(name.span()=> #twin(#function, #(#arguments),*))
}

/// Returns whether `function` is one of this library's internal functions, which exist only as
/// twins.
fn is_from_desugaring(function: &ExprPath) -> bool {
    function.path.segments.iter().any(|segment| segment.ident == "__private")
}

/// Returns the path segment before the function's name.
fn owner(function: &ExprPath) -> Option<&Ident> {
    function.path.segments.iter().nth_back(1).map(|segment| &segment.ident)
}

/// Returns the function's owner, unless that owner is an associated type, as in `T::Float::new`.
fn outermost_owner(function: &ExprPath) -> Option<&Ident> {
    let before = function.path.segments.iter().nth_back(2);
    let is_member =
        function.qself.as_ref().is_some_and(|q| q.position + 1 < function.path.segments.len())
            || before.is_some_and(|segment| is_capitalised(&segment.ident));
    owner(function).filter(|_| !is_member)
}

/// Returns whether the function belongs to a type or a trait rather than to a module.
pub fn is_associated(function: &ExprPath) -> bool {
    function.qself.is_some()
        || owner(function).is_some_and(|ty| is_capitalised(ty) || known::is_lowercase_type(ty))
}
