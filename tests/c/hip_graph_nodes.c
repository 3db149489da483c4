// Graphs that are built, inspected, cloned and updated by node. tests/hipcc has the kernel nodes.
#include "check.h"

static hipStream_t stream;

static void run(hipGraphExec_t exec) { OK(hipGraphLaunch(exec, stream)), OK(hipStreamSynchronize(stream)); }

static hipGraph_t new_graph(void) {
    hipGraph_t graph = NULL;
    return OK(hipGraphCreate(&graph, 0)), graph;
}

static hipGraphExec_t instance_of(hipGraph_t graph) {
    hipGraphExec_t exec = NULL;
    return OK(hipGraphInstantiate(&exec, graph, NULL, NULL, 0)), exec;
}

static void run_once(hipGraph_t graph) {
    hipGraphExec_t exec = instance_of(graph);
    run(exec), OK(hipGraphExecDestroy(exec));
}

static hipMemsetParams fill_of(void *data, unsigned value, size_t count) { return (hipMemsetParams){data, 4, 1, 0, value, count}; }

static hipGraphNode_t add_fill(hipGraph_t graph, const hipGraphNode_t *after, void *data, unsigned value, size_t count) {
    hipGraphNode_t node = NULL;
    hipMemsetParams fill = fill_of(data, value, count);
    return OK(hipGraphAddMemsetNode(&node, graph, after, after != NULL, &fill)), node;
}

static hipGraphNodeType type_of(hipGraphNode_t node) {
    hipGraphNodeType type = hipGraphNodeTypeEmpty;
    return OK(hipGraphNodeGetType(node, &type)), type;
}

static void count_call(void *count) { ++*(int *)count; }

// The nodes are made in the wrong order, so only their dependencies give the right result.
static void dependencies_order_the_work(void) {
    Array x = filled(miopenInt32, 0, 4), y = filled(miopenInt32, 0, 4);
    hipGraph_t graph = new_graph(), other = new_graph();
    hipGraphNode_t copy, from[3], to[3], stranger;
    OK(hipGraphAddMemcpyNode1D(&copy, graph, NULL, 0, y.data, x.data, 16, hipMemcpyDeviceToDevice));
    hipGraphNode_t part = add_fill(graph, NULL, x.data, 2, 2), whole = add_fill(graph, NULL, x.data, 1, 4);
    OK(hipGraphAddDependencies(graph, (hipGraphNode_t[]){whole, part}, (hipGraphNode_t[]){part, copy}, 2));
    run_once(graph), HOLDS(y, 2, 2, 1, 1);

    size_t count = 0;
    OK(hipGraphGetNodes(graph, NULL, &count)), CHECK(count == 3);
    OK(hipGraphGetEdges(graph, from, to, &count)), CHECK(count == 2 && !from[2] && !to[2]);
    for (int at = 0; at < 2; at++) CHECK((from[at] == whole && to[at] == part) || (from[at] == part && to[at] == copy));
    OK(hipGraphGetRootNodes(graph, from, &count)), CHECK(count == 1 && from[0] == whole);
    OK(hipGraphNodeGetDependencies(part, from, &count)), CHECK(count == 1 && from[0] == whole);
    OK(hipGraphNodeGetDependentNodes(part, to, &count)), CHECK(count == 1 && to[0] == copy);
    CHECK(type_of(copy) == hipGraphNodeTypeMemcpy && type_of(part) == hipGraphNodeTypeMemset);

    hipGraphExec_t exec;
    OK(hipGraphAddEmptyNode(&stranger, other, NULL, 0));
    REFUSED(hipGraphAddDependencies(graph, &stranger, &copy, 1), hipErrorInvalidValue, "another graph");
    REFUSED(hipGraphAddDependencies(graph, &copy, &copy, 1), hipErrorInvalidValue, "itself");
    REFUSED(hipGraphAddDependencies(graph, &part, &copy, 1), hipErrorInvalidValue, "");
    OK(hipGraphAddDependencies(graph, &copy, &whole, 1));
    REFUSED(hipGraphInstantiate(&exec, graph, NULL, NULL, 0), hipErrorInvalidValue, "");
    OK(hipGraphRemoveDependencies(graph, &copy, &whole, 1));
    REFUSED(hipGraphRemoveDependencies(graph, &copy, &whole, 1), hipErrorInvalidValue, "");

    OK(hipGraphDestroyNode(part)), OK(hipGraphAddDependencies(graph, &whole, &copy, 1));
    REFUSED(hipGraphDestroyNode(part), hipErrorInvalidValue, "destroyed");
    run_once(graph), HOLDS(y, 1, 1, 1, 1);
    OK(hipGraphDestroy(graph)), OK(hipGraphDestroy(other));
    REFUSED(hipGraphNodeGetDependencies(copy, NULL, &count), hipErrorInvalidValue, "destroyed");
}

static void a_box_is_copied_and_described(void) {
    Array x = ARRAY(miopenInt8, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17), y = filled(miopenInt8, -1, 8);
    hipMemcpy3DParms box = {NULL, {1, 1, 0}, {x.data, 3, 3, 3}, NULL, {0, 0, 0}, {y.data, 2, 2, 2}, {2, 2, 2}, hipMemcpyDeviceToDevice}, read;
    hipGraph_t graph = new_graph();
    hipGraphNode_t node;
    OK(hipGraphAddMemcpyNode(&node, graph, NULL, 0, &box));
    OK(hipGraphMemcpyNodeGetParams(node, &read));
    CHECK(read.srcPtr.ptr == x.data && read.srcPos.y == 1 && read.extent.depth == 2 && read.kind == box.kind);
    run_once(graph), HOLDS(y, 4, 5, 7, 8, 13, 14, 16, 17);
    box.srcPos.z = 1;
    REFUSED(hipGraphMemcpyNodeSetParams(node, &box), hipErrorInvalidValue, "past the end");
    hipMemsetParams rows = {y.data, 2, 2, 4, 0x10203, 1}, too_long = fill_of(y.data, 0, 3);
    REFUSED(hipGraphMemsetNodeSetParams(node, &rows), hipErrorInvalidValue, "kind");
    REFUSED(hipGraphAddMemsetNode(&node, graph, NULL, 0, &too_long), hipErrorInvalidValue, "past the end");
    OK(hipGraphAddMemsetNode(&node, graph, (hipGraphNode_t[]){node}, 1, &rows));
    run_once(graph), HOLDS(y, 3, 2, 7, 8, 3, 2, 16, 17);
    OK(hipGraphDestroy(graph));
}

static void changes_reach_only_what_they_name(void) {
    Array x = filled(miopenInt32, 0, 2);
    int calls = 0, other_calls = 0;
    hipGraph_t graph = new_graph(), clone;
    hipGraphNode_t fill = add_fill(graph, NULL, x.data, 1, 2), host, copied;
    hipHostNodeParams call = {count_call, &calls};
    OK(hipGraphAddHostNode(&host, graph, &fill, 1, &call));
    hipGraphExec_t exec = instance_of(graph);
    OK(hipGraphClone(&clone, graph)), OK(hipGraphNodeFindInClone(&copied, fill, clone)), CHECK(copied != fill);

    hipMemsetParams two = fill_of(x.data, 2, 2), three = fill_of(x.data, 3, 2), four = fill_of(x.data, 4, 2), read;
    OK(hipGraphMemsetNodeSetParams(fill, &two)), OK(hipGraphMemsetNodeSetParams(copied, &three));
    OK(hipGraphUpload(exec, stream)), run(exec), HOLDS(x, 1, 1), run_once(graph), HOLDS(x, 2, 2), run_once(clone), HOLDS(x, 3, 3);
    call.userData = &other_calls;
    OK(hipGraphExecMemsetNodeSetParams(exec, fill, &four)), OK(hipGraphExecHostNodeSetParams(exec, host, &call));
    run(exec), HOLDS(x, 4, 4), CHECK(calls == 3 && other_calls == 1);
    OK(hipGraphMemsetNodeGetParams(fill, &read)), CHECK(read.value == 2 && read.dst == x.data && read.width == 2);
    OK(hipGraphHostNodeGetParams(host, &call)), CHECK(call.fn == count_call && call.userData == &calls);
    REFUSED(hipGraphExecMemsetNodeSetParams(exec, copied, &four), hipErrorInvalidValue, "");

    unsigned is_enabled = 1;
    OK(hipMemset(x.data, 0, 8)), OK(hipGraphNodeSetEnabled(exec, fill, 0)), OK(hipGraphNodeGetEnabled(exec, fill, &is_enabled));
    run(exec), HOLDS(x, 0, 0), CHECK(!is_enabled);
    OK(hipGraphNodeSetEnabled(exec, fill, 1));

    hipGraphExecUpdateResult result;
    hipGraphNode_t culprit;
    OK(hipGraphExecUpdate(exec, clone, &culprit, &result)), CHECK(result == hipGraphExecUpdateSuccess && !culprit);
    add_fill(clone, &copied, x.data, 5, 2);
    REFUSED(hipGraphExecUpdate(exec, clone, &culprit, &result), hipErrorGraphExecUpdateFailure, "Topology");
    CHECK(result == hipGraphExecUpdateErrorTopologyChanged);
    OK(hipGraphDestroy(graph)), OK(hipGraphDestroy(clone));
    run(exec), HOLDS(x, 3, 3), OK(hipGraphExecDestroy(exec));
}

static void a_child_is_a_copy(void) {
    Array x = filled(miopenInt32, 0, 2);
    hipGraph_t graph = new_graph(), child = new_graph(), held;
    hipGraphNode_t first = add_fill(graph, NULL, x.data, 1, 2), fill = add_fill(child, NULL, x.data, 2, 1), node, inner;
    OK(hipGraphAddChildGraphNode(&node, graph, &first, 1, child));
    hipMemsetParams three = fill_of(x.data, 3, 1), four = fill_of(x.data, 4, 1);
    OK(hipGraphMemsetNodeSetParams(fill, &three));
    hipGraphExec_t exec = instance_of(graph);
    run(exec), HOLDS(x, 2, 1);
    OK(hipGraphExecChildGraphNodeSetParams(exec, node, child)), run(exec), HOLDS(x, 3, 1);

    size_t count = 1;
    OK(hipGraphChildGraphNodeGetGraph(node, &held)), OK(hipGraphGetNodes(held, &inner, &count));
    OK(hipGraphMemsetNodeSetParams(inner, &four)), run_once(graph), HOLDS(x, 4, 1);
    REFUSED(hipGraphDestroy(held), hipErrorInvalidValue, "belongs to a node");
    OK(hipGraphExecDestroy(exec)), OK(hipGraphDestroy(graph)), OK(hipGraphDestroy(child));
    REFUSED(hipGraphGetNodes(held, NULL, &count), hipErrorInvalidValue, "destroyed");
}

static void events_order_graphs_and_streams(void) {
    Array x = filled(miopenInt32, 0, 1), y = filled(miopenInt32, 0, 1);
    int calls = 0;
    hipEvent_t event, read;
    hipStream_t other;
    OK(hipEventCreate(&event)), OK(hipStreamCreateWithFlags(&other, hipStreamNonBlocking));
    hipGraph_t producer = new_graph(), consumer = new_graph();
    hipGraphNode_t host, record, wait, copy;
    OK(hipGraphAddHostNode(&host, producer, NULL, 0, &(hipHostNodeParams){count_call, &calls}));
    hipGraphNode_t fill = add_fill(producer, &host, x.data, 7, 1);
    OK(hipGraphAddEventRecordNode(&record, producer, &fill, 1, event)), OK(hipGraphAddEventWaitNode(&wait, consumer, NULL, 0, event));
    OK(hipGraphAddMemcpyNode1D(&copy, consumer, &wait, 1, y.data, x.data, 4, hipMemcpyDefault));
    OK(hipGraphEventRecordNodeGetEvent(record, &read)), CHECK(read == event);
    REFUSED(hipGraphEventWaitNodeGetEvent(record, &read), hipErrorInvalidValue, "kind");
    hipGraphExec_t first = instance_of(producer), second = instance_of(consumer);
    OK(hipGraphLaunch(first, other)), run(second), HOLDS(y, 7), CHECK(calls == 1);
    OK(hipStreamSynchronize(other)), OK(hipGraphExecDestroy(first)), OK(hipGraphExecDestroy(second));
    OK(hipGraphDestroy(producer)), OK(hipGraphDestroy(consumer)), OK(hipEventDestroy(event)), OK(hipStreamDestroy(other));
}

static void a_graph_allocates(void) {
    Array y = filled(miopenInt32, 0, 2);
    hipGraph_t graph = new_graph(), clone;
    hipGraphNode_t allocation, copy, release;
    hipMemAllocNodeParams block = {{hipMemAllocationTypePinned, hipMemHandleTypeNone, {hipMemLocationTypeDevice, 0}, NULL, 0, {0}}, NULL, 0, 8, NULL}, read;
    OK(hipGraphAddMemAllocNode(&allocation, graph, NULL, 0, &block));
    hipGraphNode_t fill = add_fill(graph, &allocation, block.dptr, 9, 2);
    OK(hipGraphAddMemcpyNode1D(&copy, graph, &fill, 1, y.data, block.dptr, 8, hipMemcpyDefault));
    OK(hipGraphAddMemFreeNode(&release, graph, &copy, 1, block.dptr));
    void *freed = NULL;
    OK(hipGraphMemAllocNodeGetParams(allocation, &read)), OK(hipGraphMemFreeNodeGetParams(release, &freed));
    CHECK(read.dptr == block.dptr && read.bytesize == 8 && freed == block.dptr);
    REFUSED(hipGraphAddMemFreeNode(&release, graph, &copy, 1, y.data), hipErrorInvalidValue, "");
    REFUSED(hipGraphClone(&clone, graph), hipErrorNotSupported, "");
    hipGraphExec_t exec = instance_of(graph);
    uint64_t peak = 0;
    run(exec), run(exec), HOLDS(y, 9, 9);
    OK(hipDeviceGetGraphMemAttribute(0, hipGraphMemAttrUsedMemHigh, &peak)), CHECK(peak >= 8);
    OK(hipGraphExecDestroy(exec)), OK(hipGraphDestroy(graph)), OK(hipDeviceGraphMemTrim(0));
}

static void a_user_object_ends_with_its_last_graph(void) {
    int ends = 0;
    hipUserObject_t object;
    hipGraph_t graph = new_graph(), clone;
    OK(hipUserObjectCreate(&object, &ends, count_call, 2, hipUserObjectNoDestructorSync));
    OK(hipGraphRetainUserObject(graph, object, 1, hipGraphUserObjectMove)), OK(hipUserObjectRelease(object, 1));
    OK(hipGraphClone(&clone, graph));
    hipGraphExec_t exec = instance_of(graph);
    // As in HIP, releasing more than is held has no effect.
    OK(hipGraphReleaseUserObject(clone, object, 2)), OK(hipUserObjectRelease(object, 9));
    OK(hipGraphReleaseUserObject(clone, object, 1)), OK(hipGraphDestroy(graph)), CHECK(ends == 0);
    OK(hipGraphExecDestroy(exec)), CHECK(ends == 1);
    OK(hipGraphDestroy(clone)), CHECK(ends == 1);
    REFUSED(hipUserObjectRetain(object, 1), hipErrorInvalidValue, "destroyed");
}

static void a_capture_is_inspected_and_extended(void) {
    Array x = filled(miopenInt32, 0, 4), y = filled(miopenInt32, 0, 4);
    hipGraph_t during = NULL, graph;
    hipStreamCaptureStatus status;
    const hipGraphNode_t *last = NULL;
    size_t count = 0;
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal)), OK(hipMemsetD32Async(x.data, 1, 4, stream));
    OK(hipStreamGetCaptureInfo_v2(stream, &status, NULL, &during, &last, &count)), CHECK(count == 1);
    hipGraphNode_t captured = count ? *last : NULL, added = add_fill(during, &captured, x.data, 2, 1), copy;
    OK(hipStreamUpdateCaptureDependencies(stream, &added, 1, hipStreamSetCaptureDependencies));
    OK(hipMemcpyAsync(y.data, x.data, 16, hipMemcpyDefault, stream));
    OK(hipStreamEndCapture(stream, &graph)), CHECK(graph == during);
    run_once(graph), HOLDS(y, 2, 1, 1, 1);

    hipMemsetParams fill;
    hipMemcpy3DParms box;
    OK(hipGraphMemsetNodeGetParams(captured, &fill)), CHECK(fill.dst == x.data && fill.elementSize == 4 && fill.width == 4);
    OK(hipGraphNodeGetDependentNodes(added, &copy, &count)), OK(hipGraphMemcpyNodeGetParams(copy, &box));
    CHECK(box.dstPtr.ptr == y.data && box.srcPtr.ptr == x.data && box.extent.width == 16);
    fill.value = 3;
    OK(hipGraphMemsetNodeSetParams(captured, &fill));
    OK(hipStreamBeginCaptureToGraph(stream, graph, &copy, NULL, 1, hipStreamCaptureModeGlobal));
    OK(hipMemsetD32Async((int *)y.data + 3, 4, 1, stream));
    OK(hipStreamEndCapture(stream, &during)), CHECK(graph == during);
    run_once(graph), HOLDS(y, 2, 3, 3, 4), OK(hipGraphDestroy(graph));
}

static hipGraph_t scaling(rocblas_handle blas, Array x, float factor) {
    hipGraph_t graph = NULL;
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    for (int round = 0; round < 2; round++) OK(rocblas_sscal(blas, 2, &factor, x.data, 1));
    return OK(hipStreamEndCapture(stream, &graph)), graph;
}

// As ggml does: capture again, pass over the nodes that are not its own, and update the instance.
static void library_calls_are_updated(void) {
    Array x = ARRAY(miopenFloat, 1, 2);
    rocblas_handle blas;
    OK(rocblas_create_handle(&blas)), OK(rocblas_set_stream(blas, stream));
    hipGraph_t doubling = scaling(blas, x, 2), tripling = scaling(blas, x, 3);
    hipGraphNode_t from, to, culprit;
    hipKernelNodeParams launch;
    hipGraphExecUpdateResult result;
    size_t count = 1;
    OK(hipGraphGetEdges(tripling, &from, &to, &count)), CHECK(count == 1 && type_of(to) == hipGraphNodeTypeKernel);
    REFUSED(hipGraphKernelNodeGetParams(to, &launch), hipErrorInvalidDeviceFunction, "library");
    hipGraphExec_t exec = instance_of(doubling);
    run(exec), OK(hipGraphExecUpdate(exec, tripling, &culprit, &result));
    OK(hipGraphDestroy(doubling)), OK(hipGraphDestroy(tripling)), run(exec);
    if (!getenv("HIP_DOUBLE_DEVICES")) HOLDS(x, 36, 72);
    OK(hipGraphExecDestroy(exec)), OK(rocblas_destroy_handle(blas));
}

int main(void) {
    OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    dependencies_order_the_work();
    a_box_is_copied_and_described();
    changes_reach_only_what_they_name();
    a_child_is_a_copy();
    events_order_graphs_and_streams();
    a_graph_allocates();
    a_user_object_ends_with_its_last_graph();
    a_capture_is_inspected_and_extended();
    library_calls_are_updated();
    OK(hipStreamDestroy(stream));
    return finish();
}
