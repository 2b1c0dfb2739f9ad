// Between R's objects and the C interface. Each handle is an external pointer that keeps what it borrows alive.
#include <R_ext/Rdynload.h>
#include <Rinternals.h>
#include <hedgerow.h>
#include <string.h>

static void check(hedgerow_status status) {
  if (status != HEDGEROW_OK) Rf_errorcall(R_NilValue, "%s", hedgerow_last_error());
}

static void free_data(SEXP owner) { hedgerow_data_free(R_ExternalPtrAddr(owner)); }
static void free_model(SEXP owner) { hedgerow_model_free(R_ExternalPtrAddr(owner)); }
static void free_predictor(SEXP owner) { hedgerow_predictor_free(R_ExternalPtrAddr(owner)); }

static void free_booster(SEXP owner) {
  hedgerow_booster_free(R_ExternalPtrAddr(owner));
  R_ClearExternalPtr(owner);
}

static SEXP owner_of(void* handle, R_CFinalizer_t finalize, SEXP borrowed) {
  SEXP owner = PROTECT(R_MakeExternalPtr(handle, R_NilValue, borrowed));
  R_RegisterCFinalizer(owner, finalize);
  UNPROTECT(1);
  return owner;
}

static const char* text_of(SEXP texts) { return Rf_translateCharUTF8(STRING_ELT(texts, 0)); }

// R frees the list when the call ends.
static const char** texts_of(SEXP texts) {
  const char** list = (const char**)R_alloc(XLENGTH(texts) + 1, sizeof *list);
  for (R_xlen_t at = 0; at < XLENGTH(texts); ++at) list[at] = Rf_translateCharUTF8(STRING_ELT(texts, at));
  return list;
}

static SEXP strings_of(const char* const* texts, int64_t count) {
  SEXP strings = PROTECT(Rf_allocVector(STRSXP, texts != NULL ? count : 0));
  for (R_xlen_t at = 0; at < XLENGTH(strings); ++at) SET_STRING_ELT(strings, at, Rf_mkCharCE(texts[at], CE_UTF8));
  UNPROTECT(1);
  return strings;
}

// Of doubles, or of integers without NA.
static hedgerow_array array_of(SEXP values) {
  const int64_t rows = Rf_isMatrix(values) ? Rf_nrows(values) : XLENGTH(values);
  const int64_t columns = Rf_isMatrix(values) ? Rf_ncols(values) : 1;
  if (Rf_isReal(values)) return (hedgerow_array){REAL(values), HEDGEROW_FLOAT64, rows, columns, 1, rows, HEDGEROW_HOST};
  return (hedgerow_array){INTEGER(values), HEDGEROW_INT32, rows, columns, 1, rows, HEDGEROW_HOST};
}

static hedgerow_status make_features(SEXP x, hedgerow_data** data) {
  if (Rf_isS4(x)) {
    const int* shape = INTEGER(R_do_slot(x, Rf_install("Dim")));
    const hedgerow_array offsets = array_of(R_do_slot(x, Rf_install("p"))),
                         indices = array_of(R_do_slot(x, Rf_install("i"))),
                         values = array_of(R_do_slot(x, Rf_install("x")));
    return hedgerow_data_from_sparse(shape[0], shape[1], &offsets, &indices, &values, 1, data);
  }
  if (Rf_isMatrix(x)) {
    const hedgerow_array values = array_of(x);
    return hedgerow_data_from_dense(&values, data);
  }
  hedgerow_array* columns = (hedgerow_array*)R_alloc(XLENGTH(x) + 1, sizeof *columns);
  for (R_xlen_t at = 0; at < XLENGTH(x); ++at) columns[at] = array_of(VECTOR_ELT(x, at));
  return hedgerow_data_from_columns(columns, XLENGTH(x), data);
}

// `lists` has the names of the classes and then of each feature's categories, or NULL.
static SEXP data_new(SEXP x, SEXP names, SEXP lists, SEXP targets) {
  hedgerow_data* data = NULL;
  SEXP borrowed = PROTECT(Rf_list2(x, targets));
  check(make_features(x, &data));
  SEXP owner = PROTECT(owner_of(data, free_data, borrowed));
  if (!Rf_isNull(names)) check(hedgerow_data_set_names(data, texts_of(names), XLENGTH(names)));
  for (R_xlen_t at = 0; at < XLENGTH(lists); ++at) {
    SEXP list = VECTOR_ELT(lists, at);
    if (!Rf_isNull(list))
      check(hedgerow_data_set_categories(data, HEDGEROW_LABELS + at, texts_of(list), XLENGTH(list)));
  }
  for (R_xlen_t at = 0; at < XLENGTH(targets); ++at) {
    const hedgerow_array values = array_of(VECTOR_ELT(targets, at));
    check(hedgerow_data_set_target(data, CHAR(STRING_ELT(Rf_getAttrib(targets, R_NamesSymbol), at)), &values));
  }
  UNPROTECT(2);
  return owner;
}

typedef struct {
  SEXP after_round;
  const hedgerow_score* scores;
  int64_t count;
  int cut_short, stops;
} Round;

static void report(void* user) {
  Round* round = user;
  R_CheckUserInterrupt();
  SEXP values = PROTECT(Rf_allocVector(REALSXP, round->count)), sets = PROTECT(Rf_allocVector(STRSXP, round->count)),
       metrics = PROTECT(Rf_allocVector(STRSXP, round->count));
  for (int64_t at = 0; at < round->count; ++at) {
    REAL(values)[at] = round->scores[at].value;
    SET_STRING_ELT(sets, at, Rf_mkChar(round->scores[at].data));
    SET_STRING_ELT(metrics, at, Rf_mkChar(round->scores[at].metric));
  }
  round->stops =
      Rf_asLogical(Rf_eval(PROTECT(Rf_lang4(round->after_round, values, sets, metrics)), R_GlobalEnv)) == TRUE;
  UNPROTECT(4);
}

// An interrupt or an error would jump over the library's frames, so it is caught here.
static int32_t after_each_round(void* user, int64_t rounds, const hedgerow_score* scores, int64_t count) {
  Round* round = user;
  (void)rounds;
  round->scores = scores;
  round->count = count;
  round->cut_short = !R_ToplevelExec(report, round);
  return round->cut_short || round->stops;
}

// Gives the model, and whether the fit was cut short. `sets` are the training data and then any validation data.
static SEXP fit(SEXP parameters, SEXP from, SEXP sets, SEXP after_round) {
  hedgerow_booster* booster = NULL;
  hedgerow_model* model = NULL;
  Round round = {after_round, NULL, 0, 0, 0};
  const hedgerow_data** data = (const hedgerow_data**)R_alloc(XLENGTH(sets), sizeof *data);
  for (R_xlen_t at = 0; at < XLENGTH(sets); ++at) data[at] = R_ExternalPtrAddr(VECTOR_ELT(sets, at));
  const hedgerow_model* earlier = Rf_isNull(from) ? NULL : R_ExternalPtrAddr(from);
  check(hedgerow_booster_open(texts_of(parameters), XLENGTH(parameters), earlier, NULL, &booster));
  SEXP owner = PROTECT(owner_of(booster, free_booster, R_NilValue)), result = PROTECT(Rf_allocVector(VECSXP, 2));
  check(hedgerow_booster_set_callback(booster, after_each_round, &round));
  check(hedgerow_fit(booster, data[0], data + 1, XLENGTH(sets) - 1, &model));
  free_booster(owner);
  SET_VECTOR_ELT(result, 0, owner_of(model, free_model, R_NilValue));
  SET_VECTOR_ELT(result, 1, Rf_ScalarLogical(round.cut_short));
  UNPROTECT(2);
  return result;
}

// From a raw vector or a path.
static SEXP model_read(SEXP source) {
  hedgerow_model* model = NULL;
  check(Rf_isString(source) ? hedgerow_model_load(Rf_translateChar(STRING_ELT(source, 0)), &model)
                            : hedgerow_model_from_bytes(RAW(source), XLENGTH(source), &model));
  return owner_of(model, free_model, R_NilValue);
}

static SEXP model_save(SEXP model, SEXP path) {
  check(hedgerow_model_save(R_ExternalPtrAddr(model), Rf_translateChar(STRING_ELT(path, 0))));
  return R_NilValue;
}

static SEXP model_describe(SEXP model) {
  const hedgerow_description* about = NULL;
  const void* bytes = NULL;
  size_t size = 0;
  check(hedgerow_model_describe(R_ExternalPtrAddr(model), &about));
  check(hedgerow_model_to_bytes(R_ExternalPtrAddr(model), "ubj", &bytes, &size));
  const char* fields[] = {"objective", "rounds", "features", "outputs", "feature_names", "classes", "bytes", ""};
  SEXP list = PROTECT(Rf_mkNamed(VECSXP, fields));
  SET_VECTOR_ELT(list, 0, Rf_mkString(about->objective));
  SET_VECTOR_ELT(list, 1, Rf_ScalarInteger((int)about->rounds));
  SET_VECTOR_ELT(list, 2, Rf_ScalarInteger((int)about->features));
  SET_VECTOR_ELT(list, 3, Rf_ScalarInteger((int)about->outputs));
  SET_VECTOR_ELT(list, 4, strings_of(about->feature_names, about->features));
  SET_VECTOR_ELT(list, 5, strings_of(about->class_names, about->classes));
  memcpy(RAW(SET_VECTOR_ELT(list, 6, Rf_allocVector(RAWSXP, (R_xlen_t)size))), bytes, size);
  UNPROTECT(1);
  return list;
}

static SEXP model_importance(SEXP model, SEXP kind, SEXP features) {
  SEXP scores = PROTECT(Rf_allocVector(REALSXP, Rf_asInteger(features)));
  check(hedgerow_model_importance(R_ExternalPtrAddr(model), text_of(kind), REAL(scores), XLENGTH(scores)));
  UNPROTECT(1);
  return scores;
}

// A pointer that has been saved and read back is null.
static SEXP is_live(SEXP owner) {
  return Rf_ScalarLogical(TYPEOF(owner) == EXTPTRSXP && R_ExternalPtrAddr(owner) != NULL);
}

static SEXP predictor_new(SEXP model, SEXP parameters) {
  hedgerow_predictor* predictor = NULL;
  check(hedgerow_predictor_open(R_ExternalPtrAddr(model), texts_of(parameters), XLENGTH(parameters), &predictor));
  return owner_of(predictor, free_predictor, R_NilValue);
}

static SEXP predict(SEXP predictor, SEXP data, SEXP count, SEXP output, SEXP rounds) {
  const int64_t rows = Rf_asInteger(count);
  int64_t columns = 0;
  check(hedgerow_predict_columns(R_ExternalPtrAddr(predictor), text_of(output), Rf_asInteger(rounds), &columns));
  float* by_row = (float*)R_alloc(rows * columns + 1, sizeof *by_row);
  check(hedgerow_predict(R_ExternalPtrAddr(predictor), R_ExternalPtrAddr(data), text_of(output), Rf_asInteger(rounds),
                         by_row, rows * columns, HEDGEROW_HOST));
  SEXP results = Rf_allocMatrix(REALSXP, (int)rows, (int)columns);
  double* by_column = REAL(results);
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column)
      by_column[column * rows + row] = by_row[row * columns + column];
  }
  return results;
}

#define ROUTINE(name, arguments) {#name, (DL_FUNC)(void (*)(void))(name), arguments}

/* NOLINTNEXTLINE(readability-identifier-naming): R looks for this name */
void R_init_hedgerow(DllInfo* library) {
  static const R_CallMethodDef routines[] = {ROUTINE(data_new, 4),       ROUTINE(fit, 4),
                                             ROUTINE(model_read, 1),     ROUTINE(model_save, 2),
                                             ROUTINE(model_describe, 1), ROUTINE(model_importance, 3),
                                             ROUTINE(is_live, 1),        ROUTINE(predictor_new, 2),
                                             ROUTINE(predict, 5),        {NULL, NULL, 0}};
  R_registerRoutines(library, NULL, routines, NULL, NULL);
  R_useDynamicSymbols(library, FALSE);
}
