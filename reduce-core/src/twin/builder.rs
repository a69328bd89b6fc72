//! Collects the functions that a reducer reaches, each once.

use std::any::{TypeId, type_name};
use std::collections::HashMap;

use super::tree::Constant;
use super::{Fact, Tree, Twin, lower};
use crate::data::Type;
use crate::ir::{Function, Primitive};
use crate::{Error, Reducible};

#[derive(Default)]
pub struct Builder {
    functions: Vec<Function>,
    /// `None` while a function is being lowered.
    callees: HashMap<TypeId, Option<Callee>>,
    /// The functions being lowered, innermost last.
    callers: Vec<&'static str>,
}

/// Something that can be called, with its signature.
#[derive(Clone)]
pub struct Callee {
    pub(super) target: Target,
    pub(super) parameters: Vec<Type>,
    pub(super) result: Type,
}

#[derive(Clone)]
pub(super) enum Target {
    Function(usize),
    Primitive(Primitive),
    Constant(Vec<u128>),
}

impl Callee {
    pub(super) fn primitive(primitive: Primitive, parameters: &[Type], result: Type) -> Self {
        Self { target: Target::Primitive(primitive), parameters: parameters.to_vec(), result }
    }

    /// A function of no parameters that gives `value`.
    pub(crate) fn constant<T: Reducible>(value: T) -> Self {
        Self { target: Target::Constant(value.words()), parameters: vec![], result: T::TYPE }
    }
}

impl Builder {
    /// Lowers one function. Every twin with a body ends in this call.
    pub fn function(
        &mut self,
        tree: &Tree,
        parameters: &[Type],
        result: Type,
        facts: &[Fact],
    ) -> Result<Callee, Error> {
        self.callers.push(tree.name);
        let function = lower::function(self, tree, parameters, result, facts)?;
        self.callers.pop();
        self.functions.push(function);
        let target = Target::Function(self.functions.len() - 1);
        Ok(Callee { target, parameters: parameters.to_vec(), result })
    }

    pub(super) fn callee(&mut self, twin: Twin) -> Result<Callee, Error> {
        let id = (twin.id)();
        if let Some(known) = self.callees.get(&id) {
            return known.clone().ok_or_else(|| self.refuse("it is recursive: write a loop"));
        }
        self.callees.insert(id, None);
        let callee = (twin.emit)(self)?;
        self.callees.insert(id, Some(callee.clone()));
        Ok(callee)
    }

    /// An error about the function being lowered.
    pub(super) fn refuse(&self, reason: &str) -> Error {
        Error::HostOnly(format!("in `{}`, {reason}", self.callers.last().unwrap_or(&"reduce")))
    }

    /// Lowers the functions that a backend calls, and returns their numbers.
    pub(crate) fn entries<const N: usize>(
        &mut self,
        twins: [Twin; N],
    ) -> Result<[usize; N], Error> {
        let mut numbers = [0; N];
        for (number, twin) in numbers.iter_mut().zip(twins) {
            let Target::Function(lowered) = self.callee(twin)?.target else {
                unreachable!("the twins of a trait's methods have bodies");
            };
            *number = lowered;
        }
        Ok(numbers)
    }

    pub(crate) fn into_functions(self) -> Vec<Function> {
        self.functions
    }
}

/// What the twin of a trait's method says for an impl without `#[device]`.
pub fn host_only<T>(implemented: &str) -> Result<Callee, Error> {
    let ty = type_name::<T>();
    Err(Error::HostOnly(format!("add `#[device]` to `impl {implemented} for {ty}`")))
}

/// Checks that the function `Called` is the one whose twin lives in the struct `Holder`.
pub fn same_function<Called, Holder>() -> Result<(), Error> {
    let path = |name: &'static str| match name.strip_suffix('>') {
        Some(generic) => &generic[..opening_bracket(generic)],
        None => name,
    };
    let (called, holder) = (path(type_name::<Called>()), path(type_name::<Holder>()));
    if called == holder {
        Ok(())
    } else {
        Err(Error::HostOnly(format!("add `#[device]` to `{called}`, which hides `{holder}`")))
    }
}

/// Where the last generic arguments of `name` open, given that their `>` is cut off.
fn opening_bracket(name: &str) -> usize {
    let mut depth = 1;
    let opens = |character| {
        depth += i32::from(character == '>') - i32::from(character == '<');
        depth == 0
    };
    name.rfind(opens).unwrap_or(name.len())
}
