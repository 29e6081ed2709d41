//! Memory that was allocated during a graph capture. It is mapped only when the graph is launched,
//! so until then the graph alone knows of it.

use super::driver::{Driver, Stream, call};
use crate::error::Result;
use cudarc::driver::sys::{
    CUDA_MEM_ALLOC_NODE_PARAMS, CUgraph, CUgraphNode, CUgraphNodeType, CUstreamCaptureStatus,
};
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr::null_mut;

/// The device and the range of the allocation at `address`, if the capture of `stream` made one.
pub fn captured_allocation(
    driver: &Driver,
    stream: Stream,
    address: usize,
) -> Result<Option<(i32, Range<usize>)>> {
    let Some(graph) = capturing_graph(driver, stream)? else { return Ok(None) };
    // A graph can free an address and allocate it again, so the latest node counts.
    for node in nodes(driver, graph)?.into_iter().rev() {
        let mut kind = 0;
        // SAFETY: the node is in a live graph, and the pointer is to a local.
        unsafe { call!(driver, cuGraphNodeGetType(node, &mut kind)) }?;
        if kind != CUgraphNodeType::CU_GRAPH_NODE_TYPE_MEM_ALLOC as u32 {
            continue;
        }
        let mut params = MaybeUninit::<CUDA_MEM_ALLOC_NODE_PARAMS>::zeroed();
        let params = params.as_mut_ptr();
        // SAFETY: as above. Only integers are read back, as an enum may hold a newer value.
        let (ordinal, start, bytes) = unsafe {
            call!(driver, cuGraphMemAllocNodeGetParams(node, params))?;
            ((*params).poolProps.location.id, (*params).dptr as usize, (*params).bytesize)
        };
        if (start..start + bytes).contains(&address) {
            return Ok(Some((ordinal, start..start + bytes)));
        }
    }
    Ok(None)
}

fn capturing_graph(driver: &Driver, stream: Stream) -> Result<Option<CUgraph>> {
    if stream.is_legacy() || (stream.is_special() && super::context::current(driver)?.is_none()) {
        return Ok(None);
    }
    let (mut status, mut graph) = (0, null_mut());
    let (id, dependencies, count) = (null_mut(), null_mut(), null_mut());
    // SAFETY: the stream is live, and the pointers are to locals or, where that is allowed, null.
    unsafe {
        call!(
            driver,
            cuStreamGetCaptureInfo_v2(
                stream.handle(),
                &mut status,
                id,
                &mut graph,
                dependencies,
                count
            )
        )
    }?;
    Ok((status == CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_ACTIVE as u32).then_some(graph))
}

fn nodes(driver: &Driver, graph: CUgraph) -> Result<Vec<CUgraphNode>> {
    let mut count = 0;
    // SAFETY: a capture's graph may be read until it ends. Null asks for the count.
    unsafe { call!(driver, cuGraphGetNodes(graph, null_mut(), &mut count)) }?;
    let mut nodes = vec![null_mut(); count];
    if count > 0 {
        // SAFETY: the driver writes at most `count` nodes.
        unsafe { call!(driver, cuGraphGetNodes(graph, nodes.as_mut_ptr(), &mut count)) }?;
    }
    nodes.truncate(count);
    Ok(nodes)
}
