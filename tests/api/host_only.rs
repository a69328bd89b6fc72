//! Code that a GPU cannot run, or that would panic: each case is an error that names the cause.

use std::cmp::Ordering;
use std::ops::Add;

use reducible::prelude::*;
use reducible::{Error, Function, check};

/// Why a GPU cannot run `function`. This is the step that a call fails in, and needs no GPU.
fn refusal(function: impl Function<u64>) -> String {
    match check::cuda_source(over(0..0).map(function), Count) {
        Err(error @ Error::HostOnly(_)) => error.to_string(),
        other => panic!("expected a refusal, found {:?}", other.map(drop)),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Reducible)]
struct Plain(u64);

impl Monoid for Plain {
    fn identity() -> Self {
        Plain(0)
    }

    fn combine(self, next: Self) -> Self {
        Plain([self.0, next.0].iter().sum())
    }
}

impl Add for Plain {
    type Output = Self;

    fn add(self, next: Self) -> Self {
        self.combine(next)
    }
}

#[device]
fn halvings(x: u64) -> u64 {
    if x == 0 { 0 } else { halvings(x / 2) + 1 }
}

#[device]
fn twice<T: Add<Output = T> + Copy>(x: T) -> T {
    x + x
}

/// Its `==` is written by hand, without `#[device]`.
#[derive(Clone, Copy, Reducible)]
struct Tagged {
    tag: u8,
    value: u64,
}

impl PartialEq for Tagged {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

#[device]
fn restarts(x: u64) -> u64 {
    let mut items = [x].into_iter();
    let first = items.next();
    items = [x + 1].into_iter();
    first.or(items.next()).unwrap()
}

/// Its `Ord` tells the zeros apart, and its `PartialOrd` does not.
#[derive(Clone, Copy, PartialEq, PartialOrd, Reducible)]
struct Key(f64);

impl Eq for Key {}

#[allow(clippy::derive_ord_xor_partial_ord)]
impl Ord for Key {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

impl Key {
    /// It is no conversion.
    fn from(x: u64) -> f64 {
        x as f64 / 2.0
    }
}

#[device]
fn columns(x: u64) -> u64 {
    let column = |factor: u64| (0..x).map(move |row| row * factor);
    column(1).zip(column(2)).map(|(a, b)| a * b).sum()
}

const TABLE: [[u64; 2]; 2] = [[1, 2], [3, 4]];

#[device]
#[allow(const_item_mutation)]
fn changes_a_constant(x: u64) {
    TABLE[0].fill(x);
}

mod hidden {
    #[allow(unused_imports)]
    use super::*;

    /// It hides the device function of this name, but not that function's twin.
    fn halvings(x: u64) -> u64 {
        x
    }

    #[device]
    pub fn call(x: u64) -> u64 {
        halvings(x)
    }
}

#[test]
fn an_impl_without_device_runs_on_the_cpu_alone() {
    assert_eq!(over(&[Plain(2), Plain(3)]).on(&Engine::cpu()).combine(), Ok(Plain(5)));
    let expected =
        "cannot run on a GPU: add `#[device]` to `impl Monoid for api::host_only::Plain`";
    assert_eq!(check::cuda_source(over(&[Plain(2)]), Combine).unwrap_err().to_string(), expected);
}

#[test]
fn each_refusal_names_its_fix() {
    let refusals = [
        (refusal(|x: u64| x + 1), "in `device_fn!("),
        (refusal(device_fn!(|x: u64| halvings(x))), "`halvings` is recursive: write a loop"),
        (refusal(device_fn!(|x: u64| twice(Plain(x)).0)), "`Add` is used on `Plain`"),
        (refusal(device_fn!(|x: u64| restarts(x))), "assigned: bind it with `let` (in `restarts`"),
        (refusal(device_fn!(|x: u64| columns(x))), "a closure returns another"),
        (refusal(device_fn!(|x: u64| changes_a_constant(x))), "a part of a constant is changed"),
        (refusal(device_fn!(|x: u64| Key::from(x))), "Key::from` is taken for the standard `from`"),
        (refusal(device_fn!(|x: u64| Key(x as f64).cmp(&Key(0.0)))), "`Ord` of `Key`"),
        (refusal(device_fn!(|x: u64| [Key(x as f64)].into_iter().max())), "`Ord` of `Key`"),
        (refusal(device_fn!(|x: u64| hidden::call(x))), "`api::host_only::hidden::halvings`"),
        (
            refusal(
                device_fn!(|x: u64| Tagged { tag: 0, value: x } == Tagged { tag: 1, value: 2 }),
            ),
            "`PartialEq` of `Tagged` is not known to be derived",
        ),
    ];
    for (found, expected) in refusals {
        assert!(found.contains(expected), "{found}");
    }
}

#[test]
#[should_panic = "index out of bounds"]
fn a_panic_on_the_cpu_reaches_the_caller() {
    let (table, mut xs) = ([1, 2], vec![0_usize; 200_000]);
    xs[150_000] = 2;
    let _ = over(&xs).on(&Engine::cpu()).map(device_fn!([table] |i: usize| table[i])).sum();
}

#[test]
#[ignore = "needs a GPU"]
fn host_code_is_an_error_on_the_gpu() -> Result<(), Error> {
    let gpu = Engine::cuda(0)?;
    assert!(matches!(over(&[1]).on(&gpu).map(|x: i32| x).sum(), Err(Error::HostOnly(_))));
    assert!(matches!(over(&[Plain(1)]).on(&gpu).combine(), Err(Error::HostOnly(_))));

    let table = [1_u32; 10_000];
    let error = over(&[1]).on(&gpu).map(device_fn!([table] |i: usize| table[i])).sum().unwrap_err();
    assert!(matches!(error, Error::TooLarge { role: "reducer", bytes: 40_000, .. }), "{error}");
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_fault_is_an_error_and_the_gpu_lives_on() -> Result<(), Error> {
    let (gpu, table) = (Engine::cuda(0)?, [5_i32, 0, -1]);
    // With the stand-in for a failed division, the loop would never end.
    let quotient = device_fn!([table] |(dividend, at): (i32, usize)| {
        let mut result = 0;
        while result == 0 {
            result = dividend / table[at];
        }
        result
    });
    // Nor, for centuries, would this one.
    let total = device_fn!([table] |count: usize| {
        let mut total = 0;
        for turn in 0..count {
            total += table[turn / 2];
        }
        total
    });
    assert_eq!(over(&[2, usize::MAX]).on(&gpu).map(total).sum(), Err(Error::BadIndex));

    // A state this large has its methods in functions of their own.
    let wide = device_fn!([table] |at: usize| [table[at]; 200]);
    let mut ats = vec![0; 5000];
    assert_eq!(
        over(&ats).on(&gpu).map(wide).max_by_key(device_fn!(|w: [i32; 200]| w[9])),
        Ok([5; 200])
    );
    ats[4321] = 3;
    assert_eq!(
        over(&ats).on(&gpu).map(wide).max_by_key(device_fn!(|w: [i32; 200]| w[9])),
        Err(Error::BadIndex)
    );

    let root = device_fn!(|x: i32| x.isqrt());
    assert_eq!(over(-1..9).on(&gpu).map(root).max(), Err(Error::Panicked));

    let mut xs = vec![(10, 0); 100_000];
    for (bad, expected) in [
        ((10, 3), Error::BadIndex),
        ((10, 1), Error::BadDivision),
        ((i32::MIN, 2), Error::BadDivision),
    ] {
        xs[77_777] = bad;
        assert_eq!(over(&xs).on(&gpu).map(quotient).sum(), Err(expected));
        assert_eq!(over(&xs[..77_777]).on(&gpu).map(quotient).sum(), Ok(155_554));
    }
    Ok(())
}

#[test]
fn an_empty_array_of_references_is_refused() {
    let indexed = refusal(device_fn!(|x: u64| {
        let none: [&u64; 0] = [];
        *none[x as usize]
    }));
    let sliced = refusal(device_fn!(|x: u64| {
        let none: &[&u64] = &[&x; 0];
        *none[x as usize]
    }));
    assert!([indexed, sliced].iter().all(|text| text.contains("an empty array of references")));
}
