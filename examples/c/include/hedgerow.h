/* The C interface of hedgerow: gradient-boosted trees on CPUs and GPUs. docs/c.md is its manual.
 *
 * Every call blocks. One that fails returns a status other than HEDGEROW_OK, leaves a message for its thread, and sets
 * any handle that it was to make to NULL. Text is UTF-8 and ends with a zero. Parameters are texts of the form
 * "name=value".
 *
 * Any number of threads may share a model or a predictor, and data once it is set up. A booster serves one at a time.
 */
#ifndef HEDGEROW_H
#define HEDGEROW_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t hedgerow_status;
enum {
  HEDGEROW_OK = 0,
  HEDGEROW_INPUT_ERROR = 1,      /* An argument, a parameter, the data or a model is wrong. */
  HEDGEROW_DEVICE_ERROR = 2,     /* The device failed, or memory or disk ran out. */
  HEDGEROW_COLLECTIVE_ERROR = 3, /* Another rank failed or did not answer. Free the booster. */
  HEDGEROW_OTHER_ERROR = 4
};

/* Such as "0.2.0". */
const char* hedgerow_version(void);

/* The message of this thread's last call that failed. It lasts until the thread's next failure. */
const char* hedgerow_last_error(void);

/* ---- Arrays ---- */

enum { HEDGEROW_FLOAT32, HEDGEROW_FLOAT64, HEDGEROW_INT32, HEDGEROW_INT64 };
enum { HEDGEROW_HOST, HEDGEROW_DEVICE };

/* A vector or a matrix of the caller's. With the fields after `columns` left at zero, it is row-major in host memory.
 * Work that writes device memory must have finished before a call reads it. */
typedef struct hedgerow_array {
  const void* data;
  int32_t type;
  int64_t rows, columns;             /* A vector has one column. */
  int64_t row_stride, column_stride; /* In elements. Give both or neither. */
  int32_t memory;
} hedgerow_array;

/* ---- Data ----
 * It borrows every array that it is given until it is freed, and copies every text. NaN is a missing value. */

typedef struct hedgerow_data hedgerow_data;

/* The structs of Arrow's C data interface. */
struct ArrowSchema;
struct ArrowArray;

/* From a matrix with a column for each feature. */
hedgerow_status hedgerow_data_from_dense(const hedgerow_array* values, hedgerow_data** data);

/* From a vector for each feature. They may differ in type. */
hedgerow_status hedgerow_data_from_columns(const hedgerow_array* columns, int64_t count, hedgerow_data** data);

/* From CSR, or CSC if `by_column` is not zero, counting from 0. The three vectors are contiguous. What they leave out
 * is zero, unless the parameter `absent` says otherwise. */
hedgerow_status hedgerow_data_from_sparse(int64_t rows, int64_t columns, const hedgerow_array* offsets,
                                          const hedgerow_array* indices, const hedgerow_array* values,
                                          int32_t by_column, hedgerow_data** data);

/* From a record batch of numbers, booleans, date32 and dictionaries of strings, whose buffers are in `memory`. It takes
 * the columns' names, and from the host the dictionaries. The caller releases both structs, after freeing the data. */
hedgerow_status hedgerow_data_from_arrow(const struct ArrowSchema* schema, const struct ArrowArray* batch,
                                         int32_t memory, hedgerow_data** data);

/* `target` is "labels", "weights", "upper_labels" or "base_margin", which take floats, or "groups" or "row_ids", which
 * take contiguous integers. */
hedgerow_status hedgerow_data_set_target(hedgerow_data* data, const char* target, const hedgerow_array* values);

/* Names the features. Where a model has names too, its features are found by those, and other columns are ignored. */
hedgerow_status hedgerow_data_set_names(hedgerow_data* data, const char* const* names, int64_t count);

/* Makes a feature categorical: its values are places in this list, from 0. Other data may list them otherwise, since
 * they are matched by name. For the feature HEDGEROW_LABELS it names the classes, which the model keeps. */
enum { HEDGEROW_LABELS = -1 };
hedgerow_status hedgerow_data_set_categories(hedgerow_data* data, int64_t feature, const char* const* names,
                                             int64_t count);

/* This and the other functions that free do nothing with NULL. */
void hedgerow_data_free(hedgerow_data* data);

/* ---- Models ---- */

typedef struct hedgerow_model hedgerow_model;

/* What a model says of itself. It lasts as long as the model, and later versions may add fields at its end. */
typedef struct hedgerow_description {
  const char* objective;
  int64_t rounds, features, outputs;
  const char* const* feature_names; /* One for each feature, or NULL. */
  int64_t classes;                  /* How many of these there are, which may be none: */
  const char* const* class_names;
} hedgerow_description;

/* These take XGBoost's JSON and UBJSON. */
hedgerow_status hedgerow_model_load(const char* path, hedgerow_model** model);
hedgerow_status hedgerow_model_from_bytes(const void* bytes, size_t size, hedgerow_model** model);

/* Writes UBJSON if the name ends in .ubj, and otherwise JSON. A failure leaves an existing file as it was. */
hedgerow_status hedgerow_model_save(const hedgerow_model* model, const char* path);

/* `format` is "json" or "ubj". The bytes last as long as the model. */
hedgerow_status hedgerow_model_to_bytes(const hedgerow_model* model, const char* format, const void** bytes,
                                        size_t* size);

hedgerow_status hedgerow_model_describe(const hedgerow_model* model, const hedgerow_description** description);

/* Writes a number for each of the `count` features. `kind` is "gain", "total_gain", "cover", "total_cover" or "weight".
 */
hedgerow_status hedgerow_model_importance(const hedgerow_model* model, const char* kind, double* out, int64_t count);

void hedgerow_model_free(hedgerow_model* model);

/* ---- Training ---- */

typedef struct hedgerow_booster hedgerow_booster;

/* Processes or threads that train one model, each on its own rows. They all make the same calls on their boosters. */
typedef struct hedgerow_ranks {
  int32_t rank, size;
  /* Writes every rank's `bytes` bytes to `all`, in rank order, and returns 0. It must fail if another rank has gone. */
  int32_t (*all_gather)(void* user, const void* mine, size_t bytes, void* all);
  void* user;
  /* With NULL, every message goes through all_gather. Otherwise that serves only to meet, and the ranks then talk by
   * Gloo, each listening on its own `address`. */
  const char* address;
} hedgerow_ranks;

typedef struct hedgerow_score {
  const char *data, *metric;
  double value;
} hedgerow_score;

/* Is called after each round, on the caller's thread, with the rounds so far. Anything but 0 ends the fit there. It may
 * call hedgerow_booster_model, and nothing else on the booster. */
typedef int32_t (*hedgerow_callback)(void* user, int64_t rounds, const hedgerow_score* scores, int64_t count);

/* Checks the parameters and opens their `device`. `from` is a model to add rounds to, and `ranks` are the others to
 * train with. Either may be NULL. */
hedgerow_status hedgerow_booster_open(const char* const* parameters, int64_t count, const hedgerow_model* from,
                                      const hedgerow_ranks* ranks, hedgerow_booster** booster);

/* A NULL callback removes the last. */
hedgerow_status hedgerow_booster_set_callback(hedgerow_booster* booster, hedgerow_callback callback, void* user);

/* Trains `num_round` rounds, and scores the `count` validation sets after each. */
hedgerow_status hedgerow_fit(hedgerow_booster* booster, const hedgerow_data* training,
                             const hedgerow_data* const* validation, int64_t count, hedgerow_model** model);

/* Begins a fit that goes a step at a time. The data may be freed when it returns. */
hedgerow_status hedgerow_start(hedgerow_booster* booster, const hedgerow_data* training,
                               const hedgerow_data* const* validation, int64_t count);

/* Copies the training rows' `count` margins to either memory. All of one output's come before the next's. */
hedgerow_status hedgerow_margins(hedgerow_booster* booster, float* out, int64_t count);

/* Adds a round, by derivatives with a column for each output, or by the objective's if both are NULL. `stopped`, which
 * may be NULL, is set to whether early stopping or the callback has asked to end. */
hedgerow_status hedgerow_step(hedgerow_booster* booster, const hedgerow_array* gradients,
                              const hedgerow_array* hessians, int32_t* stopped);

/* All the rounds that have finished, also after a failure. */
hedgerow_status hedgerow_booster_model(const hedgerow_booster* booster, hedgerow_model** model);

void hedgerow_booster_free(hedgerow_booster* booster);

/* ---- Predicting ---- */

typedef struct hedgerow_predictor hedgerow_predictor;

/* Copies the model to the parameters' `device`. It also takes `nthread` and `absent`. */
hedgerow_status hedgerow_predictor_open(const hedgerow_model* model, const char* const* parameters, int64_t count,
                                        hedgerow_predictor** predictor);

/* How many numbers each row gets. `output` is "value", "margin", "leaf", "contribs" for SHAP values, or
 * "interactions". The first `rounds` are used, or with a negative number those up to the model's best. */
hedgerow_status hedgerow_predict_columns(const hedgerow_predictor* predictor, const char* output, int64_t rounds,
                                         int64_t* columns);

/* Writes them row by row to `count` floats in `memory`. */
hedgerow_status hedgerow_predict(const hedgerow_predictor* predictor, const hedgerow_data* data, const char* output,
                                 int64_t rounds, float* out, int64_t count, int32_t memory);

void hedgerow_predictor_free(hedgerow_predictor* predictor);

#ifdef __cplusplus
}
#endif

#endif /* HEDGEROW_H */
