// The microbenchmarks. Those that take a GpuProbe exist only in builds with CUDA.
#pragma once

#include "host/benchmark/probe/probe.h"
#include "host/device/device.h"

namespace tiletrace {

class GpuProbe;

void probe_fma(GpuProbe& gpu);
void probe_fetches(GpuProbe& gpu);
void probe_global_memory(GpuProbe& gpu);
void probe_transfers(GpuProbe& gpu);
void probe_chase(GpuProbe& gpu);
void probe_chase(Harness& harness);
void probe_atomics(GpuProbe& gpu);
void probe_queue(GpuProbe& gpu);
void probe_convolution(GpuProbe& gpu);
void probe_convolution(Harness& harness);

// Adds a render's rates to the harness, relative to the rates measured on the same device, and
// returns its traversal counts.
std::vector<NamedCell> probe_scene(Harness& harness, RenderEngine& engine, bool is_gpu);

// Names of the rows that probe_scene uses as reference rates.
constexpr const char* kFmaRow = "single precision";
constexpr const char* kWideReadRow = "read 16 bytes";
constexpr const char* kWarpAppendRow = "append, by warp";

}  // namespace tiletrace
