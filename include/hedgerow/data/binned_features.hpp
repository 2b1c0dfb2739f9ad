// Features that are binned already, so that many fits can share the work.
#pragma once

#include <memory>

#include <hedgerow/backend/backend.hpp>
#include <hedgerow/core/detail/wrapping.hpp>

namespace hedgerow::inline v1 {

template <Backend BackendT>
class BinnedMatrix;

namespace detail {
struct BinnedSchema;
}

/// One rank's features as bin codes in a context's memory, which `Trainer::bin` makes. They take the place of a
/// Dataset's features, for any trainer on that context. Copies share the memory, and the context must outlive them all.
class BinnedFeatures {
 public:
  BinnedFeatures() = default;

  /// Shares the pages of a matrix. Its categories' codes are places in the lists of the Dataset that is given it.
  template <Backend BackendT>
  BinnedFeatures(const BinnedMatrix<BackendT>& matrix)
      : context_(&matrix.context()),
        rows_(matrix.rows()),
        columns_(detail::length(matrix.layout().features())),
        matrix_(detail::share(matrix.shared())) {}

  explicit operator bool() const { return matrix_ != nullptr; }
  Index rows() const { return rows_; }

  /// @cond the library's own
  Index columns() const { return columns_; }

  /// Null if the bins belong to another context.
  template <Backend BackendT, class Context>
  const BinnedMatrix<BackendT>* matrix_on(const Context& context) const {
    return &context == context_ ? static_cast<const BinnedMatrix<BackendT>*>(matrix_.get()) : nullptr;
  }

  /// How a trainer made the columns from a table's features. It is null for a caller's own matrix.
  std::shared_ptr<const detail::BinnedSchema> schema;
  /// @endcond

 private:
  const void* context_ = nullptr;
  Index rows_ = 0, columns_ = 0;
  std::shared_ptr<void> matrix_;
};

}  // namespace hedgerow::inline v1
