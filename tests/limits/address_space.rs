//! A limit on the memory of the test's own process.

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
