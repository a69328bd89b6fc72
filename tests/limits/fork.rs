//! Forks of the test's own process.

use std::panic::{AssertUnwindSafe, catch_unwind};

use reducible::Error;
use reducible::prelude::*;

/// Runs `check` on `state` in a forked child, which must neither panic, crash nor hang. The parent gets
/// its `state` back.
pub fn in_forked_child<T>(state: T, check: impl FnOnce(T)) -> T {
    const SECONDS: u32 = 60;
    // SAFETY: the process runs only this test, and the child leaves by `_exit`.
    unsafe {
        let (child, mut status) = (libc::fork(), 0);
        if child == 0 {
            libc::alarm(SECONDS);
            libc::_exit(catch_unwind(AssertUnwindSafe(|| check(state))).is_err().into());
        }
        assert_eq!((libc::waitpid(child, &mut status, 0), status), (child, 0));
    }
    state
}

/// A child of a process that has used GPU 0 is refused all of it, drops it safely, and has the CPU.
pub fn a_child_is_refused_the_gpu() -> Result<(), Error> {
    fn assert_refused<O>(outcome: Result<O, Error>) {
        let error = outcome.err();
        assert!(
            matches!(&error, Some(Error::Unavailable(text)) if text.contains("forked")),
            "{error:?}"
        );
    }

    let (gpu, auto) = (Engine::cuda(0)?, Engine::auto());
    let (xs, automatic) = (gpu.upload(&[1_u32, 2])?, auto.upload(&[1_u32, 2])?);
    let (mut queue, mut total) = (gpu.queue()?, gpu.upload(&[0_u64])?);
    queue.push(over(&xs), Sum, &mut total)?;
    let expected = over(&xs).sum()?;

    let inherited = (gpu, xs, automatic, queue, total);
    let (_, xs, _, mut queue, _) =
        in_forked_child(inherited, |(gpu, xs, automatic, mut queue, mut total)| {
            assert_refused(over(&xs).sum());
            assert_refused(over(&xs).max());
            assert_refused(over(&xs).by_key([0, 0], 1).sum());
            assert_refused(over(&xs).partial(Sum, 0));
            assert_refused(over(&automatic).sum());
            assert_refused(xs.to_vec());
            assert_refused(gpu.upload(&[1_u8]));
            assert_refused(over(&[1_u32]).on(&gpu).sum());
            assert_refused(queue.push(over(&xs), Sum, &mut total));
            assert_refused(queue.wait());
            assert_refused(gpu.queue());
            assert_refused(Engine::cuda(0));
            drop((gpu, xs, automatic, queue, total));

            assert_eq!(over(auto.upload(&[1_u32, 2]).unwrap()).sum(), Ok(3));
            assert_eq!(over(0..1_u32 << 16).max(), Ok(65535));
            let choice = over(0..1_u32 << 30).explain(Max).unwrap();
            assert!(!choice.is_gpu() && choice.to_string().contains("forked"), "{choice}");
        });
    assert_eq!(over(&xs).sum(), Ok(expected));
    queue.wait()
}
