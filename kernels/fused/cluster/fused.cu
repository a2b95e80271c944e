// The forms in which the fused kernel is compiled. Their thread counts and tilings were chosen by
// timing on a Hopper GPU. The unrolling of NarrowTiles is untimed, and chosen to spill no register.
#include "kernels/fused/cluster/fused.hpp"

#include "kernels/fused/cluster/kernel.cuh"

namespace winding::fused {
namespace {

struct AnyShapes {
  static constexpr Dims kDims{};
};

struct PaperShapes {
  static constexpr Dims kDims{.sites = 128,
                              .kernel_width = 8,
                              .filters1 = 2,
                              .filters2 = 4,
                              .features = 64,
                              .hidden = 128,
                              .outputs = 256};
};

constexpr Form narrow_form(Role role) {
  return {
      .role = role,
      .cluster = kLargestCluster,
      .rows = 10,
      .encoder_threads = 128,
      .dense_threads = 128,
      .blocks_per_multiprocessor = 2,
      .hidden = {3, 8},
      .outputs = {5, 8},
      .hidden_gradient = {5, 2},
      .feature_gradient = {3, 2},
      .gradient_chunks = 1,
      .lanes1 = 16,
      .lanes2 = 4,
      .convolution_unroll = role == Role::train_alone ? 2 : 4,
      .product_unroll = role == Role::train_alone ? 2 : 1};  // with more, the second would spill
}

// Half the blocks send half the messages, and a tile's products fill more warps.
constexpr Form wide_form() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ / 100 == 10
  constexpr int kProductUnroll = 2;  // with more, compute capability 10 would spill
#else
  constexpr int kProductUnroll = 4;
#endif
  return {.role = Role::train_together,
          .cluster = 4,
          .rows = 32,
          .encoder_threads = 128,
          .dense_threads = 256,
          .hidden = {4, 4},
          .outputs = {8, 4},
          .hidden_gradient = {8, 2},
          .feature_gradient = {4, 2},
          .gradient_chunks = 2,
          .lanes1 = 16,
          .lanes2 = 8,
          .product_unroll = kProductUnroll};
}

constexpr Form decode_form(int cluster) {
  return {.role = Role::decode,
          .cluster = cluster,
          .rows = 32,
          .dense_threads = 128,
          .blocks_per_multiprocessor = 2,
          .hidden = {4, cluster / 2},
          .outputs = {32 / cluster, 2}};
}

struct OneTile {
  static constexpr Form kForm = narrow_form(Role::train_alone);
};
struct NarrowTiles {
  static constexpr Form kForm = narrow_form(Role::train_together);
};
struct WideTiles {
  static constexpr Form kForm = wide_form();
};
struct NarrowDecode {
  static constexpr Form kForm = decode_form(NarrowTiles::kForm.cluster);
};
struct WideDecode {
  static constexpr Form kForm = decode_form(WideTiles::kForm.cluster);
};
struct Encode {
  static constexpr Form kForm{
      .role = Role::encode, .rows = 4, .encoder_threads = 256, .blocks_per_multiprocessor = 4};
};

template <class Tiles>
Kernel compiled(Dims dims) {
  // Hopper has 228 KB for a multiprocessor, and keeps 1 KB for each block.
  constexpr int kPaperBytes = layout_of(PaperShapes::kDims, Tiles::kForm).total * kChunkBytes;
  static_assert(Tiles::kForm.blocks_per_multiprocessor * (kPaperBytes + 1024) <= 228 * 1024);
  if (Tiles::kForm.role == Role::encode) {  // which has no use for these
    dims.hidden = PaperShapes::kDims.hidden;
    dims.outputs = PaperShapes::kDims.outputs;
  }
  return {Tiles::kForm, dims == PaperShapes::kDims ? fused_kernel<Tiles, PaperShapes>
                                                   : fused_kernel<Tiles, AnyShapes>};
}

Grid grid_of(const Form& form, const Layout& layout, int clusters) {
  return {.blocks = clusters * form.cluster,
          .threads = form.threads(),
          .shared_bytes = static_cast<std::size_t>(layout.total) * kChunkBytes,
          .cluster_blocks = form.cluster};
}

}  // namespace

Kernel kernel_for(Task task, const Dims& dims) {
  switch (task) {
    case Task::one_tile:
      return compiled<OneTile>(dims);
    case Task::narrow_tiles:
      return compiled<NarrowTiles>(dims);
    case Task::wide_tiles:
      return compiled<WideTiles>(dims);
    case Task::encode:
      return compiled<Encode>(dims);
    case Task::narrow_decode:
      return compiled<NarrowDecode>(dims);
    case Task::wide_decode:
      break;
  }
  return compiled<WideDecode>(dims);
}

int capacity(const Kernel& kernel, const Layout& layout) {
  return resident_clusters(kernel.entry, grid_of(kernel.form, layout, 1));
}

void enqueue(cudaStream_t stream, const Kernel& kernel, const Launch& work) {
  Grid grid = grid_of(kernel.form, work.layout, work.clusters * work.member_count);
  grid.cooperative = kernel.form.role == Role::train_together;
  launch(kernel.entry, grid, stream, work);
}

}  // namespace winding::fused
