//! Collects the functions that a reducer reaches, each once.

use std::collections::HashMap;

use super::{Callee, Evaluated, Target, Twin, lower};
use crate::Error;
use crate::data::Identity;
use crate::device::ir::Function;

#[derive(Default)]
pub struct Builder {
    functions: Vec<Function>,
    /// The number of each function, by its twin and by whether it checks overflow.
    numbers: HashMap<(Identity, bool), usize>,
    /// The functions being lowered, innermost last.
    callers: Vec<(Identity, &'static str)>,
    pub(super) evaluated: Vec<Evaluated>,
}

impl Builder {
    /// Returns the number of the function that `twin` gave as `callee`, lowered on its first use.
    pub(super) fn function(
        &mut self,
        twin: Twin,
        callee: &Callee,
        caller_checks_overflow: bool,
    ) -> Result<usize, Error> {
        let Target::Body(tree, facts) = &callee.target else {
            unreachable!("only a body becomes a function");
        };
        let scope = lower::Scope::new(tree, facts.clone(), caller_checks_overflow);
        let key = (twin.identity, scope.checks_overflow);
        if let Some(&number) = self.numbers.get(&key) {
            return Ok(number);
        }
        self.enter(twin, tree.name)?;
        let function = lower::function(self, tree, scope, callee)?;
        self.leave();
        self.functions.push(function);
        self.numbers.insert(key, self.functions.len() - 1);
        Ok(self.functions.len() - 1)
    }

    pub(super) fn enter(&mut self, twin: Twin, name: &'static str) -> Result<(), Error> {
        if self.callers.iter().any(|&(caller, _)| caller == twin.identity) {
            return Err(Error::HostOnly(format!("`{name}` is recursive: write a loop")));
        }
        self.callers.push((twin.identity, name));
        Ok(())
    }

    pub(super) fn leave(&mut self) {
        self.callers.pop();
    }

    /// Returns an error that names the function being lowered.
    pub(super) fn refuse(&self, reason: &str) -> Error {
        let callers: Vec<_> = self.callers.iter().rev().take(3).map(|&(_, name)| name).collect();
        Error::HostOnly(format!("{reason} (in `{}`)", callers.join("`, called by `")))
    }

    /// Lowers the functions that a backend calls, and returns their numbers.
    pub(crate) fn entries<const N: usize>(
        &mut self,
        twins: [Twin; N],
    ) -> Result<[usize; N], Error> {
        let mut numbers = [0; N];
        for (number, twin) in numbers.iter_mut().zip(twins) {
            *number = self.function(twin, &(twin.emit)()?, false)?;
        }
        Ok(numbers)
    }

    /// Returns the functions, and the values that the host has computed for them.
    pub(crate) fn finish(self) -> (Vec<Function>, Vec<Evaluated>) {
        (self.functions, self.evaluated)
    }
}
