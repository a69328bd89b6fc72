//! Queues among a user's own work: their streams, their graphs and their raw pointers.
//!
//! Each test needs a GPU: `cargo test --test own_streams -- --ignored`.

#[path = "api/child.rs"]
mod child;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use reducible::cudarc_0_19::cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use reducible::cudarc_0_19::cudarc::driver::{
    CudaContext, CudaGraph, CudaStream, DevicePtr, result,
};
use reducible::prelude::*;
use reducible::{Error, RawView};

type Outcome = Result<(), Box<dyn std::error::Error>>;

/// A test that the work of other threads would disturb.
fn alone(test: impl FnOnce() -> Outcome) {
    child::in_environment(&[], || test().unwrap());
}

/// A stream that can be captured: cudarc's events would tie a graph to work outside it.
fn untracked_stream() -> Result<Arc<CudaStream>, Box<dyn std::error::Error>> {
    let context = CudaContext::new(0)?;
    // SAFETY: the tests use their slices on this one stream.
    unsafe { context.disable_event_tracking() };
    Ok(context.new_stream()?)
}

fn capture(
    stream: &Arc<CudaStream>,
    work: impl FnOnce() -> Result<usize, Error>,
) -> Result<CudaGraph, Box<dyn std::error::Error>> {
    stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL)?;
    work()?;
    let flags = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    Ok(stream.end_capture(flags)?.ok_or("nothing was captured")?)
}

#[test]
#[ignore = "needs a GPU"]
fn warm_pushes_neither_wait_nor_allocate_on_the_gpu() {
    static IS_RELEASED: AtomicBool = AtomicBool::new(false);

    unsafe extern "C" fn hold(_: *mut std::ffi::c_void) {
        let start = std::time::Instant::now();
        while !IS_RELEASED.load(Ordering::Relaxed) && start.elapsed().as_secs() < 5 {
            std::thread::yield_now();
        }
        IS_RELEASED.store(true, Ordering::Relaxed);
    }

    alone(|| {
        let stream = CudaContext::new(0)?.new_stream()?;
        let (xs, keys) =
            (stream.clone_htod(&vec![1_u32; 1 << 20])?, stream.alloc_zeros::<u8>(1 << 20)?);
        let (mut sums, mut queue) =
            (stream.alloc_zeros::<u64>(21)?, Engine::on_stream(&stream)?.queue()?);
        let mut push_all = |queue: &mut reducible::Queue| {
            for n in 0..20 {
                queue.push(over(xs.slice(..1 << (20 - n))), Sum, &mut sums.slice_mut(n..))?;
            }
            queue.push(over(&xs).by_key(&keys, 1), Sum, &mut sums.slice_mut(20..))
        };
        push_all(&mut queue).and(queue.wait())?;

        // SAFETY: the function makes no call to CUDA. Freeing memory would wait for it too.
        unsafe {
            result::stream::launch_host_function(stream.cu_stream(), hold, std::ptr::null_mut())
        }?;
        push_all(&mut queue)?;
        assert!(!IS_RELEASED.swap(true, Ordering::Relaxed), "a push has waited for the stream");
        queue.wait()?;

        // A capture in this mode fails at any allocation, unless the call is itself captured.
        let other = stream.context().new_stream()?;
        other.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL)?;
        push_all(&mut queue)?;
        other.end_capture(
            CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH,
        )?;
        queue.wait()?;
        let expected: Vec<u64> = (0..21).map(|n| 1 << (20 - n % 20)).collect();
        assert_eq!(stream.clone_dtoh(&sums)?, expected);
        Ok(())
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_graph_replays_reductions_and_outlives_its_queue_on_the_gpu() {
    alone(|| {
        let (stream, len) = (untracked_stream()?, 1 << 22);
        let (mut xs, mut offsets) =
            (stream.alloc_zeros::<u32>(len)?, stream.clone_htod(&[0, 5, len])?);
        let (mut sums, mut queue) =
            (stream.alloc_zeros::<u64>(3)?, Engine::on_stream(&stream)?.queue()?);
        capture(&stream, || {
            stream.memset_zeros(&mut xs).unwrap();
            let pushed = queue.push(over(&xs), Sum, &mut sums);
            assert!(matches!(pushed, Err(Error::NotQueued(_))));
            Ok(0)
        })?;
        // SAFETY: the slices outlive the graph, which runs on their stream.
        unsafe { queue.allow_capture() };
        let mut push_both = || {
            queue.push(over(&xs), Sum, &mut sums)?;
            queue.push(over(&xs).segments(&offsets), Sum, &mut sums.slice_mut(1..))
        };
        push_both()?;
        let graph = capture(&stream, push_both)?;

        stream.memcpy_htod(&[0, len + 1, len], &mut offsets)?;
        graph.launch()?;
        assert_eq!(queue.wait(), Err(Error::BadOffset { index: 1, offset: len as i128 + 1, len }));
        stream.memcpy_htod(&[0, 5, len], &mut offsets)?;
        drop(queue);
        for value in 1..4 {
            stream.memcpy_htod(&vec![value as u32; len], &mut xs)?;
            graph.launch()?;
            assert_eq!(over(&xs).sum()?, value * len as u64);
            assert_eq!(
                stream.clone_dtoh(&sums)?,
                [len as u64, 5, len as u64 - 5].map(|n| value * n)
            );
        }
        Ok(())
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_first_call_can_be_captured_and_graphs_that_are_gone_free_their_memory_on_the_gpu() {
    alone(|| {
        let (stream, len) = (untracked_stream()?, 1 << 24);
        let (xs, keys) = (stream.clone_htod(&vec![1_u32; len])?, stream.alloc_zeros::<u32>(len)?);
        let (mut sums, mut queue) =
            (stream.alloc_zeros::<u64>(9999)?, Engine::on_stream(&stream)?.queue()?);
        // SAFETY: the slices outlive the graphs, which run on their stream.
        unsafe { queue.allow_capture() };
        let mut free = Vec::new();
        for _ in 0..40 {
            // Each partition takes more than 64 MiB.
            let graph =
                capture(&stream, || queue.push(over(&xs).by_key(&keys, 9999), Sum, &mut sums))?;
            graph.launch()?;
            queue.wait()?;
            free.push(result::mem_get_info()?.0);
        }
        assert_eq!(stream.clone_dtoh(&sums)?[..2], [len as u64, 0]);
        // Other processes may use the GPU meanwhile, so most steps are enough.
        assert!(
            free.windows(2).filter(|step| step[1] + (64 << 20) <= step[0]).count() < 20,
            "{free:?}"
        );
        Ok(())
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_graph_keeps_the_working_memory_of_each_member_on_the_gpu() {
    alone(|| {
        let (stream, items) =
            (untracked_stream()?, Vec::from_iter((0..300_000_u32).map(|n| n % 997)));
        let keys = Vec::from_iter(items.iter().map(|item| item % 8));
        // The second table needs more working memory than the first.
        let members = (BinCount::<64>, BinCount::<900>, Max);
        let expected = over(&items).on(&Engine::cpu()).by_key(&keys, 8).reduce(members)?;
        let engine = Engine::on_stream(&stream)?;
        let (items, keys) = (stream.clone_htod(&items)?, stream.clone_htod(&keys)?);
        let (mut results, mut queue) = (engine.upload(&[expected[0]; 8])?, engine.queue()?);
        // SAFETY: the arrays outlive the graph, which runs on their stream.
        unsafe { queue.allow_capture() };
        let graph =
            capture(&stream, || queue.push(over(&items).by_key(&keys, 8), members, &mut results))?;
        let others =
            (0..9).map(|_| stream.clone_htod(&[u8::MAX; 8192])).collect::<Result<Vec<_>, _>>()?;
        for _ in 0..2 {
            graph.launch()?;
            queue.wait()?;
            assert_eq!(results.to_vec()?, expected);
        }
        others.iter().try_for_each(|other| {
            assert_eq!(stream.clone_dtoh(other)?, [u8::MAX; 8192]);
            Ok(())
        })
    });
}

#[test]
#[ignore = "needs a GPU"]
fn work_on_other_streams_goes_before_and_after_a_push_on_the_gpu() -> Outcome {
    let context = CudaContext::new(0)?;
    let [own, writer, reader] =
        [context.new_stream()?, context.new_stream()?, context.new_stream()?];
    let (ones, mut total) =
        (writer.clone_htod(&vec![1_u8; 1 << 27])?, writer.alloc_zeros::<u64>(1)?);
    let mut queue = Engine::on_stream(&own)?.queue()?;
    for less in 0..10 {
        let mut xs = writer.alloc_zeros::<u8>(1 << 27)?;
        writer.memcpy_dtod(&ones, &mut xs)?;
        queue.push(over(xs.slice(16 * less..)), Sum, &mut total)?;
        writer.memset_zeros(&mut xs)?;
        drop(xs);
        assert_eq!(reader.clone_dtoh(&total)?, [(1 << 27) - 16 * less as u64]);
    }
    Ok(queue.wait()?)
}

#[test]
#[ignore = "needs a GPU"]
fn raw_pointers_are_read_and_written_on_the_gpu() -> Outcome {
    let stream = CudaContext::new(0)?.new_stream()?;
    let memory = stream.clone_htod(&[9.0_f32, 1.0, 2.0, 3.0, 4.0, 0.0, 0.0])?;
    let (address, _) = memory.device_ptr(&stream);
    // SAFETY: the two lie apart in `memory`, which is used again only on their stream.
    let (pairs, mut sum) = unsafe {
        (
            RawView::<[f32; 2]>::new(address + 4, 2, &stream),
            RawView::<[f32; 2]>::new(address + 20, 1, &stream),
        )
    };
    assert_eq!(over(&pairs).sum()?, [4.0, 6.0]);
    Engine::on_stream(&stream)?.queue()?.push(over(&pairs), Product, &mut sum)?;
    assert_eq!(stream.clone_dtoh(&memory)?[4..], [4.0, 3.0, 8.0]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn pinned_host_data_streams_through_the_users_stream_on_the_gpu() -> Outcome {
    let (context, len) = (CudaContext::new(0)?, 20_000_001);
    // SAFETY: every item is set before any is read.
    let mut pinned = unsafe { context.alloc_pinned::<u32>(len) }?;
    pinned.as_mut_slice()?.iter_mut().zip(0..).for_each(|(item, n)| *item = n);
    let engine = Engine::on_stream(&context.new_stream()?)?;
    let expected = (len as u64 * (len as u64 - 1) / 2, (len - 1, len as u32 - 1));
    assert_eq!(over(pinned.as_slice()?).on(&engine).reduce((Sum, ArgMax))?, expected);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn the_per_thread_stream_is_in_order_across_threads_on_the_gpu() {
    alone(|| {
        let (own, len) = (untracked_stream()?, 1 << 27);
        let per_thread = own.context().per_thread_stream();
        let (mut xs, mut total) =
            (per_thread.alloc_zeros::<u8>(8 * len)?, per_thread.alloc_zeros::<u64>(1)?);
        per_thread.synchronize()?;
        for stream in [&per_thread, &own] {
            let mut queue = Engine::on_stream(stream)?.queue()?;
            for value in 1..=5 {
                // Each step is queued by another thread, and none is waited for.
                let address = xs.device_ptr(&per_thread).0;
                std::thread::scope(|scope| {
                    let fill = || {
                        per_thread.context().bind_to_thread()?;
                        // SAFETY: the array has so many bytes.
                        unsafe {
                            result::memset_d8_async(address, value, 8 * len, per_thread.cu_stream())
                        }
                    };
                    scope.spawn(fill).join().unwrap().unwrap();
                    scope.spawn(|| queue.push(over(&xs), Sum, &mut total)).join().unwrap().unwrap();
                });
                per_thread.memset_zeros(&mut xs)?;
                assert_eq!(per_thread.clone_dtoh(&total)?, [u64::from(value) * 8 * len as u64]);
            }
        }

        let mut queue = Engine::on_stream(&per_thread)?.queue()?;
        per_thread.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL)?;
        assert!(matches!(queue.push(over(&xs), Sum, &mut total), Err(Error::NotQueued(_))));
        per_thread.end_capture(
            CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH,
        )?;
        Ok(())
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_graph_replays_prefixes_windows_and_selections_on_the_gpu() {
    alone(|| {
        let (stream, len) = (untracked_stream()?, 1 << 20);
        let (mut xs, mut queue) =
            (stream.alloc_zeros::<f64>(len)?, Engine::on_stream(&stream)?.queue()?);
        let [mut totals, mut rolling, mut middle] =
            [len, len, 1].map(|len| stream.alloc_zeros::<f64>(len).unwrap());
        let elsewhere = stream.context().new_stream()?.alloc_zeros::<u8>(len)?;
        // SAFETY: the slices outlive the graph, which runs on their stream.
        unsafe { queue.allow_capture() };
        let graph = capture(&stream, || {
            let refused = queue.push(
                over(&xs).group_by(device_fn!(|x: f64| x > 0.0)).prefixes(),
                Sum,
                &mut totals,
            );
            assert!(matches!(refused, Err(Error::NotQueued(_))));
            let refused = queue.push(over(&xs).runs(&elsewhere).prefixes(), Sum, &mut totals);
            assert!(matches!(refused, Err(Error::NotQueued(_))));
            let refused = queue.push(over(reducible::chain(&[&xs, &xs])), Sum, &mut totals);
            assert!(matches!(refused, Err(Error::NotQueued(_))));
            queue.push(over(&xs).prefixes(), Sum, &mut totals)?;
            queue.push(over(&totals).windows(2), Mean, &mut rolling)?;
            queue.push_selection(
                over(rolling.slice(..len - 1)),
                reducible::Quantiles(&[0.5]),
                &mut middle,
            )
        })?;
        for value in [1.0, -3.0, 8.0] {
            stream.memcpy_htod(&vec![value; len], &mut xs)?;
            graph.launch()?;
            queue.wait()?;
            assert_eq!(stream.clone_dtoh(&middle)?, [value * (len + 1) as f64 / 2.0]);
        }
        Ok(())
    });
}
