//! Traces the methods of a whole reducer, with all its members together.

use reduce_core::data::{Shape, Type, Value};
use reduce_core::device::ir::{Operation, Place, Program, Statement};

use super::memory::{Cell, Start, Target, cells_of};
use super::terms::{Origin, Term, Terms};
use super::trace::{Tracer, Untraceable};
use crate::compile::layout::Layout;

/// The numbers of the locals through which the methods get their arguments.
const REDUCER: usize = 0;
const STATE: usize = 1;
const NEXT: usize = 2;
const ITEM: usize = 3;
const INDEX: usize = 4;

#[derive(Default)]
pub struct Method {
    /// A term for each scalar that the method gives.
    pub results: Vec<Term>,
    /// The terms that may be a fault.
    pub effects: Vec<Term>,
}

/// What a kernel writes for each group.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Written {
    Outputs,
    States,
}

pub struct Methods {
    pub terms: Terms,
    /// The type of each scalar of the state.
    pub state: Vec<Type>,
    /// The offset of each scalar that is written.
    pub offsets: Vec<usize>,
    pub identity: Method,
    pub push: Method,
    pub merge: Method,
    /// Gives what is written.
    pub finish: Method,
    /// Gives whether the reducer needs items, whether it lacks them, and then the tests of which any one shows an overflow.
    pub tests: Method,
}

/// The statements that call the functions of one method.
struct Calls<'a> {
    program: &'a Program,
    locals: Vec<Type>,
    body: Vec<Statement>,
}

impl Methods {
    pub fn trace(program: &Program, written: Written) -> Result<Self, Untraceable> {
        let mut tracer = Tracer::new(program);
        let arguments = arguments(program, &mut tracer.terms)?;
        let mut trace = |add_calls: &dyn Fn(&mut Calls) -> Vec<Place>| {
            Method::trace(&mut tracer, &arguments, add_calls)
        };
        // Most states that cannot be split show that in `push`.
        let (push, merge, identity) = (
            trace(&|calls| calls.push())?,
            trace(&|calls| calls.merge())?,
            trace(&|calls| calls.identity())?,
        );
        let (ty, finish, mut tests) = match written {
            Written::Outputs => {
                (program.output, trace(&|calls| calls.finish())?, trace(&|calls| calls.tests())?)
            }
            Written::States => {
                (program.state, trace(&|calls| vec![calls.local(STATE)])?, Method::default())
            }
        };
        if let Some(overflows) = tests.results.pop() {
            tests.results.extend(tracer.terms.alternatives(overflows));
        }
        let state = cells_of(program.state).into_iter().map(|(_, ty)| ty).collect();
        let offsets = cells_of(ty).into_iter().map(|(offset, _)| offset).collect();
        Ok(Self { terms: tracer.terms, state, offsets, identity, push, merge, finish, tests })
    }
}

impl Method {
    /// Traces the statements that `add_calls` makes. That returns the locals with the results.
    fn trace(
        tracer: &mut Tracer,
        arguments: &[Vec<Cell>],
        add_calls: &dyn Fn(&mut Calls) -> Vec<Place>,
    ) -> Result<Self, Untraceable> {
        let program = tracer.program;
        let locals = vec![program.reducer, program.state, program.state, program.item, usize::TYPE];
        let mut calls = Calls { program, locals, body: Vec::new() };
        let places = add_calls(&mut calls);
        let (values, mut results) =
            (tracer.run(&calls.locals, &calls.body, arguments.to_vec())?, Vec::new());
        for place in places {
            for (&cell, (_, ty)) in values[place.local].iter().zip(cells_of(place.ty)) {
                results.push(tracer.term(cell, ty)?);
            }
        }
        Ok(Self { results, effects: std::mem::take(&mut tracer.effects) })
    }
}

/// Whether `finish` gives the bytes of the state as they are, and nothing can keep it from that.
pub fn finish_copies(program: &Program) -> bool {
    let [state, output] =
        [program.state, program.output].map(|ty| (Layout::of(ty).size, cells_of(ty)));
    let copies = || {
        let mut tracer = Tracer::new(program);
        let arguments = arguments(program, &mut tracer.terms)?;
        let finish = Method::trace(&mut tracer, &arguments, &|calls| calls.finish())?;
        let tests = Method::trace(&mut tracer, &arguments, &|calls| calls.tests())?;
        let keeps = finish
            .results
            .iter()
            .map(|&term| Cell::Scalar(term))
            .eq(arguments[STATE].iter().copied());
        let passes = tests.results.iter().all(|&test| tracer.terms.integer(test) == Some(0));
        Ok::<_, Untraceable>(
            keeps && passes && finish.effects.is_empty() && tests.effects.is_empty(),
        )
    };
    state == output && copies().unwrap_or(false)
}

/// The cells of each argument.
fn arguments(program: &Program, terms: &mut Terms) -> Result<Vec<Vec<Cell>>, Untraceable> {
    let field = |(offset, ty): (usize, Type)| match (ty.references, ty.shape) {
        (0, _) => Cell::Scalar(terms.input(Origin::Field(offset), ty)),
        (1, Shape::Slice(_)) => {
            let [address, len] = [0, size_of::<u64>()]
                .map(|own| terms.input(Origin::Field(offset + own), usize::TYPE));
            Cell::Reference(Target { start: Start::Address(address, len), len: Some(len) })
        }
        _ => Cell::Unknown,
    };
    let reducer = cells_of(program.reducer).into_iter().map(field).collect();
    let [state, next] = [Origin::State, Origin::Next].map(|origin| {
        let cells = cells_of(program.state).into_iter().enumerate();
        cells.map(|(number, (_, ty))| Cell::Scalar(terms.input(origin(number), ty))).collect()
    });

    // Each part of the item is copied to its place from a local of its own.
    let parts = program.arrays.iter().chain(&program.positions);
    let locals =
        Vec::from_iter([program.item].into_iter().chain(parts.clone().map(|part| part.ty)));
    let copy = |(part, local): (&Place, usize)| {
        Statement::Assign(part.clone(), Operation::Copy(Place { local, ..Place::whole(part.ty) }))
    };
    let mut values = vec![vec![Cell::Unset; cells_of(program.item).len()]];
    for (array, part) in program.arrays.iter().enumerate() {
        let cells = cells_of(part.ty).into_iter();
        values.push(
            cells
                .map(|(offset, ty)| Cell::Scalar(terms.input(Origin::Item { array, offset }, ty)))
                .collect(),
        );
    }
    values.resize(locals.len(), vec![Cell::Scalar(terms.input(Origin::Position, usize::TYPE))]);
    let item = Tracer::new(program)
        .run(&locals, &Vec::from_iter(parts.zip(1..).map(copy)), values)?
        .swap_remove(0);
    Ok(vec![
        reducer,
        state,
        next,
        item,
        vec![Cell::Scalar(terms.input(Origin::Index, usize::TYPE))],
    ])
}

impl Calls<'_> {
    fn identity(&mut self) -> Vec<Place> {
        self.body.push(Statement::Assign(self.local(STATE), Operation::Zero));
        for member in &self.program.members {
            let reducer = self.borrow(member.reducer.clone());
            let state = Place { local: STATE, ..member.state.clone() };
            self.guarded(
                &member.guards,
                Statement::Assign(state, Operation::Call(member.identity, vec![reducer])),
            );
        }
        vec![self.local(STATE)]
    }

    fn push(&mut self) -> Vec<Place> {
        let arguments = vec![
            self.borrow(self.local(REDUCER)),
            self.borrow(self.local(STATE)),
            self.local(ITEM),
            self.local(INDEX),
        ];
        self.call(self.program.push, arguments);
        vec![self.local(STATE)]
    }

    fn merge(&mut self) -> Vec<Place> {
        for member in &self.program.members {
            let [state, next] = [STATE, NEXT].map(|local| Place { local, ..member.state.clone() });
            let arguments = [member.reducer.clone(), state, next].map(|place| self.borrow(place));
            let nothing = self.declare(<()>::TYPE);
            self.guarded(
                &member.guards,
                Statement::Assign(nothing, Operation::Call(member.merge, arguments.into())),
            );
        }
        vec![self.local(STATE)]
    }

    fn finish(&mut self) -> Vec<Place> {
        let arguments = vec![self.borrow(self.local(REDUCER)), self.local(STATE)];
        vec![self.call(self.program.finish, arguments)]
    }

    fn tests(&mut self) -> Vec<Place> {
        let both = [REDUCER, STATE].map(|local| self.borrow(self.local(local)));
        let Program { needs_items, lacks_items, overflows, .. } = *self.program;
        vec![
            self.call(needs_items, both[..1].into()),
            self.call(lacks_items, both.to_vec()),
            self.call(overflows, both.into()),
        ]
    }

    fn local(&self, local: usize) -> Place {
        Place { local, ..Place::whole(self.locals[local]) }
    }

    fn declare(&mut self, ty: Type) -> Place {
        self.locals.push(ty);
        self.local(self.locals.len() - 1)
    }

    fn compute(&mut self, ty: Type, operation: Operation) -> Place {
        let place = self.declare(ty);
        self.body.push(Statement::Assign(place.clone(), operation));
        place
    }

    fn borrow(&mut self, place: Place) -> Place {
        self.compute(place.ty.borrowed(), Operation::Borrow(place))
    }

    fn call(&mut self, number: usize, arguments: Vec<Place>) -> Place {
        self.compute(self.program.functions[number].result, Operation::Call(number, arguments))
    }

    /// Adds a statement that runs only if all `flags` of the reducer are set.
    fn guarded(&mut self, flags: &[Place], statement: Statement) {
        self.body.push(
            flags.iter().rfold(statement, |inner, flag| {
                Statement::If(flag.clone(), vec![inner], Vec::new())
            }),
        );
    }
}
