//! The compiled kernels that are made of the layers for a row.

use crate::argument::{Parameter, check_size};
use crate::context::Context;
use crate::layout::Codec;
use crate::local_memory::has_only_large_tallies;
use crate::plan::Plan;
use crate::reducer_kernel::ReducerKernel;
use crate::{Cuda, Tuning, emit};
use reduce_core::device::ir::Program;
use reduce_core::shape::table::Table;
use reduce_core::{Error, Reducer};
use std::any::TypeId;
use std::hash::{Hash, Hasher};

/// Which of them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kernel {
    Whole,
    /// It gives a state, not an output.
    Node,
    /// For long groups. They lie in so many dimensions, and so do their items.
    Rows {
        dimensions: [usize; 2],
    },
}

/// Everything that such a kernel depends on. A reducer's values are not part of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Key {
    /// That of the input and the reducer together.
    pub types: TypeId,
    pub tuning: Tuning,
    pub skewed: bool,
    pub kernel: Kernel,
}

/// Few keys share their types, and to hash the rest would add 0.2 µs to each call.
impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.types.hash(state);
    }
}

pub struct Planned {
    pub kernel: ReducerKernel,
    pub plan: Plan,
    pub reducer: Parameter,
    /// That of the state, for a node.
    pub output: Codec,
}

impl Context {
    /// The kernel for `key`, compiled from `lower` on its first use.
    pub fn planned(
        &self,
        key: Key,
        lower: fn() -> Result<Program, Error>,
    ) -> Result<&'static Planned, Error> {
        self.planned.get(key, &|| {
            let program = lower()?;
            let plan = Plan::new(&program, key.tuning, key.skewed);
            let [function] =
                self.load(&emit::with_plan(&program, &plan, key.kernel), ["reduce"])?;
            let kernel = ReducerKernel::new(self, function, plan.threads(), &|| {
                has_only_large_tallies(&program)
            })?;
            let output = if key.kernel == Kernel::Node { program.state } else { program.output };
            let (reducer, output) = (Parameter::of(&program), Codec::of(output));
            Ok(Planned { kernel, plan, reducer, output })
        })
    }
}

impl Cuda {
    pub(crate) fn planned<L: Table, R: Reducer<L::Row>>(
        &self,
        kernel: Kernel,
        skewed: bool,
    ) -> Result<&'static Planned, Error> {
        let key = Key { types: typeid::of::<(L, R)>(), tuning: self.tuning(), skewed, kernel };
        self.context.planned(key, lower::<L, R>)
    }
}

pub fn lower<L: Table, R: Reducer<L::Row>>() -> Result<Program, Error> {
    check_size::<R>().and_then(|()| Program::of::<L, R>())
}
