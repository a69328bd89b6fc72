//! Limits on the test's own process, and forks of it.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Calls `work` with an address space that can grow by only so many bytes, as under `ulimit -v`.
pub fn with_spare_bytes<O>(spare: usize, work: impl FnOnce() -> O) -> O {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmSize:")).unwrap();
    let used = line.trim_end_matches("kB").trim().parse::<usize>().unwrap() << 10;
    let mut earlier = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: it writes one `rlimit`.
    assert_eq!(unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut earlier) }, 0);
    // SAFETY: it reads one `rlimit`.
    let set = |limit| assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
    set(libc::rlimit { rlim_cur: (used + spare) as _, ..earlier });
    let output = work();
    set(earlier);
    output
}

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
