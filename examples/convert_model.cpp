// Converts a model between XGBoost's JSON and UBJSON: convert_model old.json new.ubj
#include <iostream>

#include <hedgerow/io/model_file.hpp>

int main(int count, char** words) try {
  if (count != 3) throw hedgerow::InputError("give the model to read, and the .json or .ubj file to write");
  hedgerow::save_model(hedgerow::load_model(words[1]), words[2]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
