//! The compiled kernels that are made of the layers for a row.

use crate::argument::{Parameter, check_size};
use crate::layout::Codec;
use crate::plan::Plan;
use crate::reducer_kernel::ReducerKernel;
use crate::{Cuda, Tuning, emit};
use reduce_core::Error;
use reduce_core::backend::ReducerType;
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
    pub operator: Option<&'static str>,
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

impl Cuda {
    pub(crate) fn planned(
        &self,
        reducer: &ReducerType,
        kernel: Kernel,
        skewed: bool,
    ) -> Result<&'static Planned, Error> {
        let (tuning, operator, context) = (self.tuning(), self.operator, self.context);
        let key = Key { types: (reducer.id)(), tuning, operator, skewed, kernel };
        context.planned.get(key, &|| {
            let program = check_size(reducer).and_then(|()| reducer.program())?;
            let plan = Plan::new(&program, tuning, skewed);
            let [function] =
                context.load(&emit::with_plan(&program, &plan, kernel, operator), ["reduce"])?;
            let output = if kernel == Kernel::Node { program.state } else { program.output };
            let kernel = ReducerKernel::new(context, function, plan.threads(), reducer)?;
            let (reducer, output) = (Parameter::of(&program), Codec::of(output));
            Ok(Planned { kernel, plan, reducer, output })
        })
    }
}
