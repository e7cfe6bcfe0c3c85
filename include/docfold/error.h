#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "docfold/export.h"

namespace docfold {

/// MongoDB's error codes. MongoDB also numbers many errors without naming them, so other values occur.
enum class ErrorCode : int {
  InternalError = 1,
  BadValue = 2,
  HostUnreachable = 6,
  FailedToParse = 9,
  UnsupportedFormat = 12,
  Unauthorized = 13,
  TypeMismatch = 14,
  Overflow = 15,
  InvalidLength = 16,
  ProtocolError = 17,
  IllegalOperation = 20,
  InvalidBSON = 22,
  NamespaceNotFound = 26,
  IndexNotFound = 27,
  PathNotViable = 28,
  FileNotOpen = 38,
  FileStreamFailed = 39,
  ConflictingUpdateOperators = 40,
  CursorNotFound = 43,
  NamespaceExists = 48,
  MaxTimeMSExpired = 50,
  DollarPrefixedFieldName = 52,
  InvalidIdField = 53,
  NotSingleValueField = 54,
  EmptyFieldName = 56,
  CommandNotFound = 59,
  ImmutableField = 66,
  CannotCreateIndex = 67,
  InvalidOptions = 72,
  InvalidNamespace = 73,
  IndexOptionsConflict = 85,
  IndexKeySpecsConflict = 86,
  DBPathInUse = 98,
  WriteConflict = 112,
  CommandNotSupported = 115,
  DocumentValidationFailure = 121,
  JSInterpreterFailure = 139,
  ExceededMemoryLimit = 146,
  CommandNotSupportedOnView = 166,
  InvalidPipelineOperator = 168,
  CannotIndexParallelArrays = 171,
  InvalidIndexSpecificationOption = 197,
  TransactionTooOld = 225,
  ConversionFailure = 241,
  NoSuchTransaction = 251,
  TransactionCommitted = 256,
  InvalidResumeToken = 260,
  OperationNotSupportedInTransaction = 263,
  ChangeStreamFatalError = 280,
  ChangeStreamHistoryLost = 286,
  ChecksumMismatch = 288,
  APIVersionError = 322,
  APIStrictError = 323,
  BSONObjectTooLarge = 10334,
  DuplicateKey = 11000,
  Interrupted = 11601,
  OutOfDiskSpace = 14031,
};

/// The one exception that docfold throws. `what()` says what happened, where, and what to do.
class DOCFOLD_API Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  Error(ErrorCode code, const std::string& message, std::string_view details);

  ErrorCode code() const noexcept { return code_; }

  /// MongoDB's `codeName`: "DuplicateKey", or "Location10077" for a code with no name.
  std::string code_name() const;

  /// The other fields that MongoDB gives with this error, for `Document::from_bson`. A DuplicateKey has `keyPattern`
  /// and `keyValue`, and most errors have none.
  std::string_view details() const noexcept;

 private:
  ErrorCode code_;
  /// Shared, so that copying an Error cannot throw.
  std::shared_ptr<const std::string> details_;
};

}  // namespace docfold
