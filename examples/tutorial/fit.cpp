// Fits, validates and saves a model of how many minutes late a flight arrives.
#include <cstdio>
#include <fstream>
#include <iterator>
#include <vector>

#include <hedgerow/hedgerow.hpp>
#include <hedgerow/io/model_file.hpp>

namespace hr = hedgerow;

std::vector<float> read_numbers(const char* path) {
  std::ifstream file(path);
  return {std::istream_iterator<float>(file), {}};
}

void log_round(const hr::Progress& progress) {
  if (progress.rounds % 100 != 1) return;
  std::printf("round %d: rmse %.2f\n", static_cast<int>(progress.rounds), progress.scores[0].value);
}

int main() {
  const std::vector<float> x = read_numbers("train_x.txt"), y = read_numbers("train_y.txt");
  const hr::Dataset training{.features = hr::row_major(x.data(), std::ssize(y), 6), .labels = y};
  const std::vector<float> valid_x = read_numbers("valid_x.txt"), valid_y = read_numbers("valid_y.txt");
  const hr::Dataset held_out{.features = hr::row_major(valid_x.data(), std::ssize(valid_y), 6), .labels = valid_y};

  hr::DeviceContext<hr::Cpu> context;
  hr::HistTrainer trainer{context, hr::SquaredError{}, {.max_depth = 8, .eta = 0.3}};
  const hr::Forest forest = trainer.fit(
      training, 1000, {.validation = {{"valid", held_out}}, .early_stopping_rounds = 10, .on_round = log_round});
  hr::save_model(forest, "flights.json");
  std::printf("saved %d rounds\n", static_cast<int>(forest.rounds()));

  // A flight of 2,475 miles on 24 December, due to leave at 18:00 and land at 21:15, has left 30 minutes late.
  const std::vector<float> flight = {30, 12, 24, 1800, 2115, 2475};
  const hr::Predictor predictor(context, hr::load_model("flights.json"));
  std::printf("it should arrive %.0f minutes late\n", predictor.predict(hr::row_major(flight.data(), 1, 6))[0]);
}

//> round 1: rmse 33.76
//> round 101: rmse 14.98
//> round 201: rmse 14.50
//> saved 230 rounds
//> it should arrive 14 minutes late
