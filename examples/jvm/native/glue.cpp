// Between hedgerow.Native and the C interface. Text crosses as UTF-8 bytes, since Java's own form of that differs.
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string>
#include <vector>

#include <hedgerow.h>
#include <jni.h>

namespace {

JavaVM* machine = nullptr;

struct Failure {
  hedgerow_status status;
  const char* message;
};

void check(hedgerow_status status) {
  if (status != HEDGEROW_OK) throw Failure{status, hedgerow_last_error()};
}

template <class Handle>
Handle* as(jlong handle) {
  return reinterpret_cast<Handle*>(handle);  // NOLINT(performance-no-int-to-ptr)
}

jlong number_of(const void* handle) { return reinterpret_cast<jlong>(handle); }

template <class Array>
Array made(Array array) {
  if (array == nullptr) throw std::bad_alloc();
  return array;
}

jsize array_length(std::size_t count) {
  if (count > INT32_MAX - 8)
    throw Failure{HEDGEROW_INPUT_ERROR, "the result is too long for an array: take fewer rows"};
  return static_cast<jsize>(count);
}

jbyteArray bytes_of(JNIEnv* java, const void* bytes, std::size_t size) {
  jbyteArray array = made(java->NewByteArray(array_length(size)));
  java->SetByteArrayRegion(array, 0, array_length(size), static_cast<const jbyte*>(bytes));
  return array;
}

std::string text_of(JNIEnv* java, jbyteArray bytes) {
  std::string text(java->GetArrayLength(bytes), '\0');
  java->GetByteArrayRegion(bytes, 0, array_length(text.size()), reinterpret_cast<jbyte*>(text.data()));
  return text;
}

/// Texts that lie end to end, each with its zero.
struct Texts {
  Texts(JNIEnv* java, jbyteArray bytes) : letters(text_of(java, bytes)) {
    for (std::size_t at = 0; at < letters.size(); at = letters.find('\0', at) + 1) list.push_back(&letters[at]);
  }

  std::string letters;
  std::vector<const char*> list;
};

/// Runs the work, and turns what it raises into a Java exception.
template <class Work>
auto guarded(JNIEnv* java, jclass native, const Work& work) -> decltype(work()) {
  Failure failure{HEDGEROW_DEVICE_ERROR, "out of memory"};
  try {
    return work();
  } catch (const Failure& known) {
    failure = known;
  } catch (const std::bad_alloc&) {
    if (java->ExceptionCheck()) return decltype(work())();
  }
  const auto size = static_cast<jsize>(std::strlen(failure.message));
  if (jbyteArray message = java->NewByteArray(size)) {
    java->SetByteArrayRegion(message, 0, size, reinterpret_cast<const jbyte*>(failure.message));
    java->CallStaticVoidMethod(native, java->GetStaticMethodID(native, "fail", "(I[B)V"), failure.status, message);
  }
  return decltype(work())();
}

/// Numbers outside Java's heap, of which there may be more than an array holds.
struct Cells {
  std::int32_t type;
  char* data = nullptr;
  std::int64_t count = 0, room = 0;

  std::int64_t width() const { return type == HEDGEROW_FLOAT32 || type == HEDGEROW_INT32 ? 4 : 8; }
  hedgerow_array array(std::int64_t columns = 1) const {
    return {data, type, count / columns, columns, 0, 0, HEDGEROW_HOST};
  }
};

struct Booster {
  jobject hooks;
  hedgerow_booster* handle = nullptr;
};

/// Calls one of Booster.Hooks' methods, which catch their own exceptions. Anything else that goes wrong gives 1.
template <class Call>
std::int32_t call_hook(void* user, const char* name, const char* signature, const Call& call) {
  JNIEnv* java = nullptr;
  machine->GetEnv(reinterpret_cast<void**>(&java), JNI_VERSION_10);
  if (java->ExceptionCheck() || java->PushLocalFrame(8) != 0) return 1;
  jobject hooks = static_cast<Booster*>(user)->hooks;
  const std::int32_t status = call(java, hooks, java->GetMethodID(java->GetObjectClass(hooks), name, signature));
  java->PopLocalFrame(nullptr);
  return java->ExceptionCheck() ? 1 : status;
}

std::int32_t all_gather(void* user, const void* mine, std::size_t size, void* all) {
  return call_hook(user, "allGather", "([B)[B", [&](JNIEnv* java, jobject hooks, jmethodID method) {
    auto* gathered = static_cast<jbyteArray>(java->CallObjectMethod(hooks, method, bytes_of(java, mine, size)));
    if (java->ExceptionCheck() || gathered == nullptr) return 1;
    java->GetByteArrayRegion(gathered, 0, java->GetArrayLength(gathered), static_cast<jbyte*>(all));
    return 0;
  });
}

std::int32_t after_round(void* user, std::int64_t rounds, const hedgerow_score* scores, std::int64_t count) {
  return call_hook(user, "afterRound", "(J[B[D)Z", [&](JNIEnv* java, jobject hooks, jmethodID method) {
    std::string names;
    jdoubleArray values = made(java->NewDoubleArray(array_length(count)));
    for (jsize at = 0; at < count; ++at) {
      names.append(scores[at].data).append("_").append(scores[at].metric).push_back('\0');
      java->SetDoubleArrayRegion(values, at, 1, &scores[at].value);
    }
    return java->CallBooleanMethod(hooks, method, jlong{rounds}, bytes_of(java, names.data(), names.size()), values);
  });
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses)
#define NATIVE(Result, name, ...)                                                        \
  extern "C" JNIEXPORT Result Java_hedgerow_Native_##name([[maybe_unused]] JNIEnv* java, \
                                                          [[maybe_unused]] jclass native, __VA_ARGS__)

extern "C" JNIEXPORT jint JNI_OnLoad(JavaVM* loading, void*) {
  machine = loading;
  return JNI_VERSION_10;
}

NATIVE(jlong, newCells, jint type) {
  return guarded(java, native, [&] { return number_of(new Cells{type}); });
}

NATIVE(void, append, jlong handle, jarray array) {
  guarded(java, native, [&] {
    Cells& cells = *as<Cells>(handle);
    const std::int64_t more = java->GetArrayLength(array);
    if (more == 0) return;
    if (cells.count + more > cells.room) {
      const std::int64_t room = std::max(cells.count + more, 2 * cells.room);
      cells.data = made(static_cast<char*>(std::realloc(cells.data, room * cells.width())));
      cells.room = room;
    }
    void* const given = made(java->GetPrimitiveArrayCritical(array, nullptr));
    std::memcpy(cells.data + cells.count * cells.width(), given, more * cells.width());
    java->ReleasePrimitiveArrayCritical(array, given, JNI_ABORT);
    cells.count += more;
  });
}

NATIVE(void, freeCells, jlong handle) {
  std::free(as<Cells>(handle)->data);
  delete as<Cells>(handle);
}

NATIVE(jlong, newData, jint columns, jlong values, jlong offsets, jlong indices) {
  return guarded(java, native, [&] {
    hedgerow_data* data = nullptr;
    const hedgerow_array numbers = as<Cells>(values)->array(offsets == 0 ? columns : 1);
    if (offsets == 0) {
      check(hedgerow_data_from_dense(&numbers, &data));
    } else {
      const hedgerow_array starts = as<Cells>(offsets)->array(), places = as<Cells>(indices)->array();
      check(hedgerow_data_from_sparse(starts.rows - 1, columns, &starts, &places, &numbers, 0, &data));
    }
    return number_of(data);
  });
}

NATIVE(void, setTarget, jlong data, jbyteArray target, jlong values, jlong columns) {
  guarded(java, native, [&] {
    const hedgerow_array array = as<Cells>(values)->array(columns);
    check(hedgerow_data_set_target(as<hedgerow_data>(data), text_of(java, target).c_str(), &array));
  });
}

NATIVE(void, setNames, jlong data, jbyteArray names) {
  guarded(java, native, [&] {
    const Texts texts(java, names);
    check(hedgerow_data_set_names(as<hedgerow_data>(data), texts.list.data(), std::ssize(texts.list)));
  });
}

NATIVE(void, setCategories, jlong data, jint feature, jbyteArray names) {
  guarded(java, native, [&] {
    const Texts texts(java, names);
    check(hedgerow_data_set_categories(as<hedgerow_data>(data), feature, texts.list.data(), std::ssize(texts.list)));
  });
}

NATIVE(void, freeData, jlong data) { hedgerow_data_free(as<hedgerow_data>(data)); }

NATIVE(void, freeBooster, jlong handle) {
  hedgerow_booster_free(as<Booster>(handle)->handle);
  java->DeleteGlobalRef(as<Booster>(handle)->hooks);
  delete as<Booster>(handle);
}

NATIVE(jlong, newBooster, jobject hooks) {
  return guarded(java, native, [&] { return number_of(new Booster{made(java->NewGlobalRef(hooks))}); });
}

NATIVE(void, open, jlong handle, jbyteArray parameters, jlong from, jint rank, jint size, jbyteArray address) {
  guarded(java, native, [&] {
    auto* booster = as<Booster>(handle);
    const Texts words(java, parameters);
    const std::string host = text_of(java, address);
    const hedgerow_ranks ranks{rank, size, all_gather, booster, host.empty() ? nullptr : host.c_str()};
    check(hedgerow_booster_open(words.list.data(), std::ssize(words.list), as<hedgerow_model>(from), &ranks,
                                &booster->handle));
    check(hedgerow_booster_set_callback(booster->handle, after_round, booster));
  });
}

/// `sets` are the training data and then any validation data.
NATIVE(jlong, fit, jlong booster, jlongArray sets) {
  return guarded(java, native, [&] {
    std::vector<jlong> handles(java->GetArrayLength(sets));
    java->GetLongArrayRegion(sets, 0, array_length(handles.size()), handles.data());
    std::vector<const hedgerow_data*> data(handles.size());
    std::ranges::transform(handles, data.begin(), as<hedgerow_data>);
    hedgerow_model* model = nullptr;
    check(hedgerow_fit(as<Booster>(booster)->handle, data[0], data.data() + 1, std::ssize(data) - 1, &model));
    return number_of(model);
  });
}

NATIVE(jlong, readModel, jbyteArray bytes) {
  return guarded(java, native, [&] {
    const std::string content = text_of(java, bytes);
    hedgerow_model* model = nullptr;
    check(hedgerow_model_from_bytes(content.data(), content.size(), &model));
    return number_of(model);
  });
}

NATIVE(jbyteArray, modelBytes, jlong model) {
  return guarded(java, native, [&] {
    const void* bytes = nullptr;
    std::size_t size = 0;
    check(hedgerow_model_to_bytes(as<hedgerow_model>(model), "ubj", &bytes, &size));
    return bytes_of(java, bytes, size);
  });
}

NATIVE(void, saveModel, jlong model, jbyteArray path) {
  guarded(java, native, [&] { check(hedgerow_model_save(as<hedgerow_model>(model), text_of(java, path).c_str())); });
}

/// As texts: the objective; the rounds, features, outputs and classes; the classes' names; and any of the features'.
NATIVE(jbyteArray, describe, jlong model) {
  return guarded(java, native, [&] {
    const hedgerow_description* about = nullptr;
    check(hedgerow_model_describe(as<hedgerow_model>(model), &about));
    std::string texts;
    const auto add = [&](const std::string& text) { texts.append(text).push_back('\0'); };
    add(about->objective);
    for (const std::int64_t count : {about->rounds, about->features, about->outputs, about->classes})
      add(std::to_string(count));
    std::for_each_n(about->class_names, about->classes, add);
    std::for_each_n(about->feature_names, about->feature_names != nullptr ? about->features : 0, add);
    return bytes_of(java, texts.data(), texts.size());
  });
}

NATIVE(void, importance, jlong model, jbyteArray kind, jdoubleArray out) {
  guarded(java, native, [&] {
    std::vector<double> scores(java->GetArrayLength(out));
    check(hedgerow_model_importance(as<hedgerow_model>(model), text_of(java, kind).c_str(), scores.data(),
                                    std::ssize(scores)));
    java->SetDoubleArrayRegion(out, 0, array_length(scores.size()), scores.data());
  });
}

NATIVE(void, freeModel, jlong model) { hedgerow_model_free(as<hedgerow_model>(model)); }

NATIVE(jlong, newPredictor, jlong model, jbyteArray parameters) {
  return guarded(java, native, [&] {
    const Texts words(java, parameters);
    hedgerow_predictor* predictor = nullptr;
    check(hedgerow_predictor_open(as<hedgerow_model>(model), words.list.data(), std::ssize(words.list), &predictor));
    return number_of(predictor);
  });
}

NATIVE(jfloatArray, predict, jlong handle, jlong data, jlong rows, jbyteArray output) {
  return guarded(java, native, [&] {
    const auto* predictor = as<hedgerow_predictor>(handle);
    const std::string kind = text_of(java, output);
    std::int64_t columns = 0;
    check(hedgerow_predict_columns(predictor, kind.c_str(), -1, &columns));
    std::vector<float> results(array_length(rows * columns));
    check(hedgerow_predict(predictor, as<hedgerow_data>(data), kind.c_str(), -1, results.data(), std::ssize(results),
                           HEDGEROW_HOST));
    jfloatArray array = made(java->NewFloatArray(array_length(results.size())));
    java->SetFloatArrayRegion(array, 0, array_length(results.size()), results.data());
    return array;
  });
}

NATIVE(void, freePredictor, jlong predictor) { hedgerow_predictor_free(as<hedgerow_predictor>(predictor)); }
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
