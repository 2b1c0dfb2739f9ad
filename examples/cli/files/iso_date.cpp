#include "files/iso_date.hpp"

#include <chrono>

#include "files/encoding.hpp"

namespace cli {
namespace {

/// Takes fields off the front of a text and remembers any that did not fit.
class Fields {
 public:
  explicit Fields(std::string_view text) : rest_(text) {}

  bool all_fitted() const { return fitted_ && rest_.empty(); }

  bool skip(char mark) {
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void expect(char mark) { fitted_ &= skip(mark); }

  int number(int digits, int highest) {
    int value = 0;
    for (; digits > 0 && at_digit(); --digits) value = 10 * value + digit();
    fitted_ &= digits == 0 && value <= highest;
    return value;
  }

  double fraction() {
    fitted_ &= at_digit();
    double value = 0;
    for (double unit = 0.1; at_digit(); unit /= 10) value += unit * digit();
    return value;
  }

 private:
  bool at_digit() const { return !rest_.empty() && is_digit(rest_.front()); }

  int digit() {
    const int value = rest_.front() - '0';
    rest_.remove_prefix(1);
    return value;
  }

  std::string_view rest_;
  bool fitted_ = true;
};

double seconds_into_day(Fields& fields) {
  double seconds = 3600 * fields.number(2, 23);
  fields.expect(':');
  seconds += 60 * fields.number(2, 59);
  if (fields.skip(':')) {
    seconds += fields.number(2, 60);
    if (fields.skip('.')) seconds += fields.fraction();
  }
  return seconds;
}

int seconds_ahead_of_utc(Fields& fields) {
  if (fields.skip('Z')) return 0;
  const bool behind = fields.skip('-');
  if (!behind && !fields.skip('+')) return 0;
  int seconds = 3600 * fields.number(2, 23);
  if (fields.skip(':') || !fields.all_fitted()) seconds += 60 * fields.number(2, 59);
  return behind ? -seconds : seconds;
}

}  // namespace

std::optional<double> parse_iso_date(std::string_view text) {
  if (text.size() < 10 || text[4] != '-') return std::nullopt;  // spares most words the work below

  Fields fields(text);
  const std::chrono::year year(fields.number(4, 9999));
  fields.expect('-');
  const int month = fields.number(2, 12);
  fields.expect('-');
  const std::chrono::year_month_day date = year / month / fields.number(2, 31);

  double seconds = 0;
  if (fields.skip('T') || fields.skip(' ')) {
    seconds = seconds_into_day(fields);
    seconds -= seconds_ahead_of_utc(fields);
  }
  if (!fields.all_fitted() || !date.ok()) return std::nullopt;
  return static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count()) + seconds / 86'400;
}

}  // namespace cli
