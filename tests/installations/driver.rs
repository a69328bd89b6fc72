//! What the library asks of the driver, and when.

use reducible::cudarc_0_19::cudarc::driver::sys::CUresult;
use reducible::cudarc_0_19::cudarc::driver::{CudaContext, DriverError};
use reducible::prelude::*;

use crate::{fork, machine};

#[test]
fn a_forked_child_never_calls_the_driver() {
    machine::with(&[], || fork::a_child_is_refused_the_gpu().unwrap());
}

#[test]
fn a_deferred_error_of_cudarc_s_is_left_for_its_owner() {
    machine::with(&[], || {
        let context = CudaContext::new(0).unwrap();
        let (stream, other) = (context.new_stream().unwrap(), context.new_stream().unwrap());
        let deferred = Err(DriverError(CUresult::CUDA_ERROR_INVALID_VALUE));
        context.record_err(deferred);

        let engine = Engine::on_stream(&stream).unwrap();
        let xs = Engine::on_stream(&other).unwrap().upload(&[1_u32, 2]).unwrap();
        let (mut queue, mut total) = (engine.queue().unwrap(), engine.upload(&[0]).unwrap());
        queue.push(over(&xs), Sum, &mut total).unwrap();
        queue.wait().unwrap();
        over(&xs).sum().unwrap();
        over(&vec![0_u32; 1 << 19]).on(&engine).sum().unwrap();
        assert_eq!(xs.to_vec(), Ok(vec![1, 2]));
        drop((queue, xs, total));
        assert_eq!(context.check_err(), deferred);
    });
}

#[test]
fn a_queue_waits_for_its_kernels_before_it_frees_their_memory() {
    machine::with(&[], || {
        let stream = CudaContext::new(0).unwrap().new_stream().unwrap();
        let engine = Engine::on_stream(&stream).unwrap();
        let (mut queue, mut total) = (engine.queue().unwrap(), engine.upload(&[0]).unwrap());
        for len in [1_u64 << 16, 1 << 34] {
            queue.push(over(0..len), Sum, &mut total).unwrap();
        }
        let (calls, wait) = (machine::calls(), format!("wait {}", stream.cu_stream().addr()));
        let frees: Vec<_> = calls.windows(2).filter(|pair| pair[1] == "free").collect();
        assert!(!frees.is_empty() && frees.iter().all(|pair| pair[0] == wait), "{calls:?}");
    });
}
