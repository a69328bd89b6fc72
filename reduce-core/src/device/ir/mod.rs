//! The typed IR: a reducer and all that it calls, as monomorphic functions over typed locals.
//!
//! Rust's evaluation order, auto-ref, patterns and overloading are already resolved here, so a
//! backend prints each statement as it stands.

mod moves;
mod primitive;
mod tally;
mod update;
mod usage;

pub use primitive::Primitive;
pub use tally::counter_of;
pub use usage::{constant_after, for_each_statement};

pub use crate::device::twin::Evaluated;

use crate::algebra::fieldwise::Fieldwise;
use crate::algebra::members::{List, Listed};
use crate::data::{Kind, Type, Value};
use crate::device::twin::{Builder, Twin, twin_of};
use crate::shape::table::Table;
use crate::{Error, Reducer};

/// A reducer's code.
#[derive(Debug)]
pub struct Program {
    /// Every function, each after those that it calls.
    pub functions: Vec<Function>,
    /// The type of the items that `push` receives.
    pub item: Type,
    /// Where in an item, taken as local 0, the value from each of the input's arrays goes.
    pub arrays: Vec<Place>,
    /// Where in an item its position in the source goes.
    pub positions: Vec<Place>,
    /// The type of the reducer itself.
    pub reducer: Type,
    /// `Reducer::State`.
    pub state: Type,
    /// `Reducer::Output`.
    pub output: Type,
    /// The parts of the state that can be started and merged each by itself.
    pub members: Vec<Member>,
    /// The calls that the host has made for its constants. A backend checks them before each launch.
    pub evaluated: Vec<Evaluated>,
    /// `Reducer::NEEDS_ITEMS`.
    pub may_need_items: bool,
    /// Whether every member [settles](crate::algebra::descriptor::Descriptor::settles).
    pub settles: bool,
    /// Whether `push` has any use for its index.
    pub reads_index: bool,
    /// Where `push` stands among the functions. If there are tallies, it first takes one more state,
    /// which threads may share, and adds to those of that.
    pub push: usize,
    /// Where `finish` stands among the functions.
    pub finish: usize,
    /// Where the test stands whether the reducer needs items, as a member that is `None` does not.
    pub needs_items: usize,
    /// Where the test stands whether a filter has left a member without the items that it needs.
    pub lacks_items: usize,
    /// Where the test stands whether a member's result does not fit its type.
    pub overflows: usize,
    /// Where the test stands whether a mask skips a row, if there is a mask.
    pub is_masked: Option<usize>,
}

/// A reducer within tuples and adaptors, or the only one.
#[derive(Debug)]
pub struct Member {
    /// Where it lies in the whole reducer, taken as local 0.
    pub reducer: Place,
    /// Where its state lies in the whole state, taken as local 0.
    pub state: Place,
    /// Where the flags of the `Option`s around it lie in the whole reducer. Unless all are set, its state is zero and
    /// none of its functions may run.
    pub guards: Vec<Place>,
    /// Who may hold a state of it.
    pub sharing: Sharing,
    /// How its state merges field by field.
    pub fieldwise: Fieldwise,
    /// For a tally, how `push` changes its counters.
    pub rule: Rule,
    /// Where its `identity` stands among the functions.
    pub identity: usize,
    /// Where its `merge` stands among the functions.
    pub merge: usize,
}

/// Who may hold a member's state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    /// Each node of the tree has one.
    Ordered,
    /// A thread may keep one for all its items.
    AnyOrder,
    /// Threads may update one together by its [`Rule`]. It starts at zero, and is merged with the identity in the end.
    Tally,
}

/// The one operation by which `push` changes the counters of a tally.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rule {
    /// An addition that wraps.
    Add,
    /// An addition to counters of this type, with an overflow as a fault.
    CheckedAdd(Kind),
    /// The greater of two integers of this type, which has up to 32 bits.
    Max(Kind),
    /// The lesser of two such integers.
    Min(Kind),
    /// The bitwise or.
    Or,
    /// The bitwise and.
    And,
}

/// The functions of a reducer that a backend calls, before they are lowered, and the types around them.
pub(crate) struct Entries {
    /// `push`, `finish`, `__needs_items`, `__lacks_items` and `__overflows`.
    twins: [Twin; 5],
    is_masked: Option<Twin>,
    list: fn(List),
    places: fn(Place, &mut Vec<Place>, &mut Vec<Place>),
    /// The types of the row, the reducer, the state and the output.
    types: [Type; 4],
    may_need_items: bool,
    settles: bool,
}

impl Entries {
    /// The entries of `R`, as a reducer of the rows of `L`.
    pub(crate) fn of<L: Table, R: Reducer<L::Row>>() -> Self {
        Self {
            twins: [
                twin_of(|(r, state, item): (&R, &mut R::State, L::Row)| {
                    r.push_on_device(state, item, 0)
                }),
                twin_of(|(r, state): (&R, R::State)| r.finish_on_device(state)),
                twin_of(|r: &R| r.__needs_items_on_device()),
                twin_of(|(r, state): (&R, &R::State)| r.__lacks_items_on_device(state)),
                twin_of(|(r, state): (&R, &R::State)| r.__overflows_on_device(state)),
            ],
            is_masked: if const { R::__DESCRIPTOR.masks } {
                Some(twin_of(|(r, row): (&R, L::Row)| r.__is_masked_on_device(row, 0)))
            } else {
                None
            },
            list: R::__list,
            places: L::places,
            types: [L::Row::TYPE, R::TYPE, R::State::TYPE, R::Output::TYPE],
            may_need_items: R::NEEDS_ITEMS,
            settles: R::__DESCRIPTOR.settles,
        }
    }
}

impl Program {
    /// Lowers `R` as a reducer of the rows of `L`, or names the part of it that only the CPU can run.
    pub fn of<L: Table, R: Reducer<L::Row>>() -> Result<Self, Error> {
        Self::lower(Entries::of::<L, R>()).map(Self::with_tallies)
    }

    /// Lowers a reducer for threads that share no state.
    pub(crate) fn lower(entries: Entries) -> Result<Self, Error> {
        let Entries { twins, is_masked, list, places, types, may_need_items, settles } = entries;
        let ([item, reducer, state, output], mut builder) = (types, Builder::default());
        let [push, finish, needs_items, lacks_items, overflows] = builder.entries(twins)?;
        let is_masked = is_masked.map(|twin| builder.entries([twin])).transpose()?;
        let mut members = Vec::new();
        for Listed { reducer, state, guards, any_order, fieldwise, twins } in
            List::collect(list, reducer, state)
        {
            let [identity, merge] = builder.entries(twins)?;
            let sharing = if any_order { Sharing::AnyOrder } else { Sharing::Ordered };
            members.push(Member {
                reducer,
                state,
                guards,
                sharing,
                fieldwise,
                rule: Rule::Add,
                identity,
                merge,
            });
        }
        let (mut functions, evaluated) = builder.finish();
        functions.iter_mut().for_each(moves::build_in_place);
        let (mut arrays, mut positions) = (Vec::new(), Vec::new());
        places(Place::whole(item), &mut arrays, &mut positions);
        Ok(Self {
            reads_index: usage::reads(&functions, push, functions[push].parameters - 1),
            is_masked: is_masked.map(|[function]| function),
            may_need_items,
            settles,
            needs_items,
            functions,
            item,
            arrays,
            positions,
            reducer,
            state,
            output,
            members,
            evaluated,
            push,
            finish,
            lacks_items,
            overflows,
        })
    }

    /// Points each addition that threads may share at a shared state. If there is any, `finish` may use up the state that it gets.
    pub fn with_tallies(mut self) -> Self {
        let Self { functions, push, state, members, .. } = &mut self;
        if let Some(shared) = tally::share(functions, *push, *state, members) {
            *push = shared;
            return self.with_moved_state();
        }
        self
    }

    /// Lets `finish` use up the state that it gets, which saves the copies of a large one.
    pub fn with_moved_state(mut self) -> Self {
        moves::move_state(&mut self.functions, self.finish);
        self
    }

    /// Whether any operation may be a fault.
    pub fn can_fault(&self) -> bool {
        self.functions.iter().any(|function| usage::can_fault(&function.body))
    }

    /// Whether each function may be a fault, or any that it calls.
    pub fn faulting_functions(&self) -> Vec<bool> {
        self.of_each_or_a_callee(usage::can_fault)
    }

    /// Whether any function has a loop, so that no count bounds its time.
    pub fn has_loop(&self) -> bool {
        self.looping_functions().contains(&true)
    }

    /// Whether each function has a loop, or calls one that has.
    pub fn looping_functions(&self) -> Vec<bool> {
        self.of_each_or_a_callee(|body| {
            let mut has_loop = false;
            for_each_statement(body, &mut |statement| {
                has_loop |= matches!(statement, Statement::Loop(..))
            });
            has_loop
        })
    }

    fn of_each_or_a_callee(&self, test: fn(&[Statement]) -> bool) -> Vec<bool> {
        let mut each = Vec::new();
        for Function { body, .. } in &self.functions {
            let mut holds = test(body);
            for_each_statement(body, &mut |statement| {
                holds |= matches!(statement, Statement::Assign(_, Operation::Call(callee, _)) if each[*callee]);
            });
            each.push(holds);
        }
        each
    }

    /// Whether the items after a state that has settled can be left out, as none of them could be a fault.
    pub fn may_stop(&self) -> bool {
        self.settles && !self.faulting_functions()[self.push]
    }
}

/// One instantiation of a device function.
#[derive(Clone, Debug, Hash)]
pub struct Function {
    /// Its name in Rust, which need not be unique.
    pub name: &'static str,
    /// The type of each local. All live as long as the call, and start with no value.
    pub locals: Vec<Type>,
    /// How many of the first locals are parameters.
    pub parameters: usize,
    /// The parameters whose arguments no caller uses again, so that it needs no copies of them.
    pub moved: Vec<usize>,
    /// The type of its result, which holds no reference.
    pub result: Type,
    /// Its statements.
    pub body: Vec<Statement>,
}

/// A step of a function.
#[derive(Clone, Debug, Hash)]
pub enum Statement {
    /// Stores a result.
    Assign(Place, Operation),
    /// Adds the second integer to the first, which other threads may be adding to.
    Accumulate(Place, Place),
    /// Adds as `Accumulate` does, with an overflow as a fault.
    CheckedAccumulate(Place, Place),
    /// Adds one, outside any loop, to a shared tally that nothing else is added to. So no
    /// counter outgrows the number of items by much.
    Increment(Place),
    /// Changes a shared counter by a rule that is no addition, with the second integer.
    Update(Rule, Place, Place),
    /// Runs the first list if the `bool` is true, and else the second.
    If(Place, Vec<Statement>, Vec<Statement>),
    /// Repeats its body until a `Break` with its label. The stand-in for a failed operation may
    /// keep that from coming, so after a fault a backend has to end the loop itself.
    Loop(Label, Vec<Statement>),
    /// Runs its body once, or up to a `Break` with its label.
    Block(Label, Vec<Statement>),
    /// Records a fault, and leaves the function with any value.
    Panic,
    /// Leaves a loop or a block.
    Break(Label),
    /// Starts a loop's next turn.
    Continue(Label),
    /// Leaves the function.
    Return(Place),
}

/// Tells the loops and blocks of a function apart.
pub type Label = usize;

/// What gives a value. Its type is that of the place that receives it.
#[derive(Clone, Debug, Hash)]
pub enum Operation {
    /// The value in a place.
    Copy(Place),
    /// A reference to a place.
    Borrow(Place),
    /// The bits of each scalar, in the order of `Reducible::scatter`.
    Constant(Vec<u128>),
    /// A value whose scalars and references are all zero.
    Zero,
    /// A reference to a constant array, or to a slice of as many elements as the bits make.
    Static(Vec<u128>),
    /// A whole array as a slice.
    Unsize(Place),
    /// The length of an array or a slice.
    Length(Place),
    /// A slice from a start to an end. If they are out of bounds, a fault and an empty slice.
    Subslice([Place; 3]),
    /// An array full of one value.
    Repeat(Place),
    /// An operation on scalars.
    Primitive(Primitive, Vec<Place>),
    /// A call of the function with this number.
    Call(usize, Vec<Place>),
    /// The index if it is below the length, and else a fault and zero. A backend therefore keeps
    /// element zero of every slice readable, even of an empty one.
    CheckIndex(Place, Place),
}

impl Operation {
    /// The places that it reads or borrows.
    fn operands_mut(&mut self) -> Vec<&mut Place> {
        match self {
            Self::Constant(_) | Self::Zero | Self::Static(_) => Vec::new(),
            Self::Copy(place)
            | Self::Borrow(place)
            | Self::Unsize(place)
            | Self::Length(place)
            | Self::Repeat(place) => vec![place],
            Self::Subslice(places) => places.iter_mut().collect(),
            Self::Primitive(_, places) | Self::Call(_, places) => places.iter_mut().collect(),
            Self::CheckIndex(index, len) => vec![index, len],
        }
    }
}

/// A local, or something reached from one.
#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Place {
    /// The local's number.
    pub local: usize,
    /// The way from there, each step with the type that it starts from.
    pub path: Vec<(Type, Step)>,
    /// The type of what is reached.
    pub ty: Type,
}

impl Place {
    /// One step further, to a value of the type `ty`.
    pub fn step(mut self, step: Step, ty: Type) -> Self {
        self.path.push((self.ty, step));
        Self { ty, ..self }
    }

    /// All of local 0.
    pub fn whole(ty: Type) -> Self {
        Self { local: 0, path: Vec::new(), ty }
    }
}

/// One step into a value.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Step {
    /// Through a reference.
    Deref,
    /// To a struct's field or an array's element, by position.
    Member(usize),
    /// To the element of an array or a slice, by the checked index in this local.
    Index(usize),
    /// To the value of an `Option`.
    Value,
    /// To the flag of an `Option`.
    IsSome,
}
