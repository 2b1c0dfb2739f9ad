/* Usage: flights TABLE MODEL PARAMETER... Trains on the demo's table, and prints the seconds that the fit took. */
#define _POSIX_C_SOURCE 200809L /* NOLINT: the name is POSIX's */

#include <hedgerow.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { columns = 10, first_text = 7, most_rows = 400000, most_names = 200, longest_line = 256 };

static float cells[most_rows][columns]; /* the label, and then the features */
static const char* header[columns];
static const char* names[columns][most_names];
static int name_counts[columns];

static void check(hedgerow_status status) {
  if (status == HEDGEROW_OK) return;
  fprintf(stderr, "%s\n", hedgerow_last_error());
  exit(1);
}

/* A name's place in its column's list, which it joins if it is new. As the command's, that is in order of bytes. */
static int place_of(int column, const char* name) {
  const char** list = names[column];
  int place = 0;
  while (place < name_counts[column] && strcmp(list[place], name) < 0) ++place;
  if (place < name_counts[column] && strcmp(list[place], name) == 0) return place;
  for (int later = name_counts[column]++; later > place; --later) list[later] = list[later - 1];
  list[place] = strdup(name);
  return place;
}

static int64_t read_table(const char* path) {
  FILE* file = fopen(path, "r");
  char line[longest_line];
  int64_t row = -1;
  for (; row < most_rows && fgets(line, longest_line, file) != NULL; ++row) {
    for (int column = 0; column < columns; ++column) {
      const char* cell = strtok(column == 0 ? line : NULL, ",\r\n");
      if (row < 0) header[column] = strdup(cell);
      if (row >= 0) cells[row][column] = column < first_text ? strtof(cell, NULL) : (float)place_of(column, cell);
    }
  }
  fclose(file);
  return row;
}

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

int main(int count, const char** words) {
  read_table(words[1]); /* which completes the lists */
  const int64_t rows = read_table(words[1]);
  const hedgerow_array labels = {&cells[0][0], HEDGEROW_FLOAT32, rows, 1, columns, 1, HEDGEROW_HOST};
  const hedgerow_array features = {&cells[0][1], HEDGEROW_FLOAT32, rows, columns - 1, columns, 1, HEDGEROW_HOST};
  hedgerow_data* data = NULL;
  hedgerow_booster* booster = NULL;
  hedgerow_model* model = NULL;

  const double start = seconds();
  check(hedgerow_data_from_dense(&features, &data));
  check(hedgerow_data_set_target(data, "labels", &labels));
  check(hedgerow_data_set_names(data, header + 1, columns - 1));
  for (int column = first_text; column < columns; ++column)
    check(hedgerow_data_set_categories(data, column - 1, names[column], name_counts[column]));
  check(hedgerow_booster_open(words + 3, count - 3, NULL, NULL, &booster));
  check(hedgerow_fit(booster, data, NULL, 0, &model));
  printf("%f\n", seconds() - start);

  check(hedgerow_model_save(model, words[2]));
  hedgerow_model_free(model);
  hedgerow_booster_free(booster);
  hedgerow_data_free(data);
  return 0;
}
