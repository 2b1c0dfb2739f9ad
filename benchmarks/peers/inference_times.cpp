// Times one kind of prediction for inference.py, on the backend that the compiler implies, and prints the seconds.
//
//     inference_times KIND MODEL ROWS FLOATS RESULT THREADS [LIBXGBOOST]
//
// FLOATS holds the rows as raw floats, and RESULT gets the predictions likewise. With a library, XGBoost's C API
// predicts the single rows instead, since calling it from Python would add more than a row takes.
#include <algorithm>
#include <chrono>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include <dlfcn.h>

#include <hedgerow/io/model_file.hpp>

#ifdef __CUDACC__
#include <hedgerow/model/predictor.cuh>
using Measured = hedgerow::Cuda;
inline Measured::Options options_for(int /*threads*/) { return {}; }
#else
#include <hedgerow/model/predictor.hpp>
using Measured = hedgerow::Cpu;
inline Measured::Options options_for(int threads) { return {.threads = threads}; }
#endif

extern template class hedgerow::Predictor<Measured>;

namespace {

namespace hr = hedgerow;
using hr::Index;
using hr::join;
using hr::require;

/// The median of as many runs as are quick, after one to warm up, which on a CPU has only a hundredth of the rows.
template <class Work>
double seconds_of(Index rows, Work work) {
  constexpr std::size_t most_runs = 200;
  constexpr double enough_seconds = 0.02;
  work(Measured::memory == hr::Memory::host ? rows / 100 : rows);
  std::vector<double> times;
  double total = 0;
  while (times.size() < most_runs && total < enough_seconds) {
    const auto start = std::chrono::steady_clock::now();
    work(rows);
    times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    total += times.back();
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

/// It is given every help: one thread, one proxy matrix for all calls, and arguments that are formatted only once.
double time_xgboost(const std::string& library, const std::string& model, hr::MatrixView<const float> x, Index outputs,
                    std::vector<float>& out) {
  void* handle = dlopen(library.c_str(), RTLD_NOW);
  require(handle != nullptr, "cannot open ", library);
  const auto find = [&]<class... Arguments>(const char* name, Arguments...) {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(handle, name));
    require(function != nullptr, library, " has no ", name);
    return function;
  };
  const auto call = [&](const char* name, auto... arguments) {
    require(find(name, arguments...)(arguments...) == 0, name, " failed");
  };
  void *booster = nullptr, *proxy = nullptr;
  call("XGBoosterCreate", static_cast<void*>(nullptr), std::uint64_t{0}, &booster);
  call("XGBoosterLoadModel", booster, model.c_str());
  call("XGBoosterSetParam", booster, "nthread", "1");
  call("XGProxyDMatrixCreate", &proxy);

  std::vector<float> row(x.columns);
  const std::string array = join(R"({"data":[)", reinterpret_cast<std::uintptr_t>(row.data()), R"(,true],"shape":[1,)",
                                 x.columns, R"(],"typestr":"<f4","version":3})");
  const char* options =
      R"({"type":0,"training":false,"iteration_begin":0,"iteration_end":0,"missing":NaN,"strict_shape":false})";
  const std::uint64_t* shape = nullptr;
  std::uint64_t dimensions = 0;
  const float* result = nullptr;
  const auto predict =
      find("XGBoosterPredictFromDense", booster, array.c_str(), options, proxy, &shape, &dimensions, &result);
  out.resize(x.rows * outputs);
  return seconds_of(x.rows, [&](Index rows) {
    for (Index at = 0; at < rows; ++at) {
      std::copy_n(&x(at, 0), x.columns, row.begin());
      require(predict(booster, array.c_str(), options, proxy, &shape, &dimensions, &result) == 0,
              "XGBoost cannot predict");
      std::copy_n(result, outputs, &out[at * outputs]);
    }
  });
}

/// As with XGBoost, the rows are in the device's memory, where values stay and whence SHAP values come to the host.
double time_hedgerow(const std::string& kind, const hr::Forest& forest, const std::vector<float>& cells, int threads,
                     std::vector<float>& out) {
  const hr::PredictOptions options{kind == "contribs"       ? hr::Output::contribs
                                   : kind == "interactions" ? hr::Output::interactions
                                                            : hr::Output::value};
  hr::DeviceContext<Measured> context(options_for(threads));
  const hr::Predictor predictor(context, forest, hr::PredictorOptions{options.needs_shap()});
  const hr::Buffer input(context, cells);
  const auto x = hr::row_major(input.data(), input.size() / forest.features, forest.features, Measured::memory);
  if (options.needs_shap())
    return seconds_of(x.rows, [&](Index rows) { out = predictor.predict(x.slice(0, rows), options); });

  hr::Buffer<float, Measured> values(context, x.rows * predictor.columns());
  const auto y = hr::row_major(values.data(), x.rows, predictor.columns(), Measured::memory);
  const double seconds = seconds_of(x.rows, [&](Index rows) {
    const Index step = kind == "one-row" ? 1 : rows;
    for (Index first = 0; first < rows; first += step) predictor.predict(x.slice(first, step), y.slice(first, step));
    context.synchronize();
  });
  out = context.download(values.span());
  return seconds;
}

void run(const std::vector<std::string>& words) {
  require(words.size() >= 6, "this program is run by inference.py");
  const hr::Forest forest = hr::load_model(words[1]);
  const Index rows = std::stoll(words[2]);
  std::vector<float> cells(rows * forest.features), out;
  std::ifstream input(words[3], std::ios::binary);
  require(input.read(reinterpret_cast<char*>(cells.data()), std::ssize(cells) * Index{sizeof(float)}).good(),
          "cannot read ", words[3]);
  std::cout << (words.size() > 6 ? time_xgboost(words[6], words[1], hr::row_major(cells.data(), rows, forest.features),
                                                forest.outputs(), out)
                                 : time_hedgerow(words[0], forest, cells, std::stoi(words[5]), out))
            << '\n';
  std::ofstream(words[4], std::ios::binary)
      .write(reinterpret_cast<const char*>(out.data()), std::ssize(out) * Index{sizeof(float)});
}

}  // namespace

int main(int count, char** words) {
  try {
    run({words + 1, words + count});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
