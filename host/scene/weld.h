// Identifies the vertices of a mesh that have equal attributes.
#pragma once

#include <tbb/parallel_sort.h>

#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "host/support/parallel.h"

namespace tiletrace {

// For each vertex, the lowest index of a vertex with the same get_key(index). No key may be NaN.
template <class GetKey>
std::vector<uint32_t> weld_vertices(size_t vertex_count, const GetKey& get_key) {
  std::vector<std::pair<decltype(get_key(0)), uint32_t>> entries(vertex_count);
  for_each_index(vertex_count, 8192, [&](size_t i) {
    entries[i] = {get_key(i), static_cast<uint32_t>(i)};
  });
  tbb::parallel_sort(entries.begin(), entries.end());
  std::vector<uint32_t> welded(vertex_count);
  for (size_t i = 0, first = 0; i < vertex_count; ++i) {
    if (entries[i].first != entries[first].first) first = i;
    welded[entries[i].second] = entries[first].second;
  }
  return welded;
}

// Union-find. The root of a set is its lowest element.
class DisjointSets {
 public:
  void reset(size_t element_count) {
    parents_.resize(element_count);
    std::iota(parents_.begin(), parents_.end(), 0U);
  }

  uint32_t find_root(uint32_t element) {
    while (parents_[element] != element) {
      parents_[element] = parents_[parents_[element]];
      element = parents_[element];
    }
    return element;
  }

  void merge_sets(uint32_t a, uint32_t b) {
    a = find_root(a);
    b = find_root(b);
    parents_[a < b ? b : a] = a < b ? a : b;
  }

 private:
  std::vector<uint32_t> parents_;
};

}  // namespace tiletrace
