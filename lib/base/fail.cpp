#include "lib/base/fail.h"

#include <cerrno>
#include <system_error>

namespace docfold {

void throw_error(ErrorCode code, fmt::string_view format, fmt::format_args arguments) {
  throw Error(code, fmt::vformat(format, arguments));
}

void fail_with_errno(std::string_view action) {
  const int cause = errno;
  fail(cause == ENOSPC ? ErrorCode::OutOfDiskSpace : ErrorCode::FileStreamFailed, "{}: {}", action,
       std::generic_category().message(cause));
}

Error::Error(ErrorCode code, const std::string& message, std::string_view details)
    : std::runtime_error(message), code_(code), details_(std::make_shared<const std::string>(details)) {}

std::string_view Error::details() const noexcept {
  constexpr std::string_view empty_document("\5\0\0\0\0", 5);
  return details_ ? *details_ : empty_document;
}

std::string Error::code_name() const {
#define NAMED(name) \
  case ErrorCode::name: return #name
  switch (code_) {
    NAMED(InternalError);
    NAMED(BadValue);
    NAMED(FailedToParse);
    NAMED(UnsupportedFormat);
    NAMED(Unauthorized);
    NAMED(TypeMismatch);
    NAMED(Overflow);
    NAMED(InvalidLength);
    NAMED(ProtocolError);
    NAMED(IllegalOperation);
    NAMED(InvalidBSON);
    NAMED(NamespaceNotFound);
    NAMED(IndexNotFound);
    NAMED(PathNotViable);
    NAMED(FileNotOpen);
    NAMED(FileStreamFailed);
    NAMED(ConflictingUpdateOperators);
    NAMED(CursorNotFound);
    NAMED(NamespaceExists);
    NAMED(MaxTimeMSExpired);
    NAMED(DollarPrefixedFieldName);
    NAMED(InvalidIdField);
    NAMED(NotSingleValueField);
    NAMED(EmptyFieldName);
    NAMED(CommandNotFound);
    NAMED(ImmutableField);
    NAMED(CannotCreateIndex);
    NAMED(InvalidOptions);
    NAMED(InvalidNamespace);
    NAMED(IndexOptionsConflict);
    NAMED(IndexKeySpecsConflict);
    NAMED(DBPathInUse);
    NAMED(WriteConflict);
    NAMED(CommandNotSupported);
    NAMED(DocumentValidationFailure);
    NAMED(APIVersionError);
    NAMED(APIStrictError);
    NAMED(JSInterpreterFailure);
    NAMED(ExceededMemoryLimit);
    NAMED(CommandNotSupportedOnView);
    NAMED(InvalidPipelineOperator);
    NAMED(CannotIndexParallelArrays);
    NAMED(InvalidIndexSpecificationOption);
    NAMED(TransactionTooOld);
    NAMED(ConversionFailure);
    NAMED(NoSuchTransaction);
    NAMED(TransactionCommitted);
    NAMED(OperationNotSupportedInTransaction);
    NAMED(ChecksumMismatch);
    NAMED(BSONObjectTooLarge);
    NAMED(DuplicateKey);
    NAMED(Interrupted);
    NAMED(OutOfDiskSpace);
    NAMED(HostUnreachable);
    NAMED(InvalidResumeToken);
    NAMED(ChangeStreamFatalError);
    NAMED(ChangeStreamHistoryLost);
  }
#undef NAMED
  return fmt::format("Location{}", static_cast<int>(code_));
}

}  // namespace docfold
