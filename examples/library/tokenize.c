/* Prints the ids of a text. Usage: tokenize TOKENIZER TEXT [SETTING VALUE]... */
#include <infermeter/infermeter.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: tokenize TOKENIZER TEXT [SETTING VALUE]...\n", stderr);
        return 2;
    }
    infermeter_error *error = NULL;
    infermeter_tokenizer *tokenizer = infermeter_tokenizer_create(argv[1], &error);
    bool ok = tokenizer != NULL;
    for (int i = 3; ok && i < argc; i += 2) {
        ok = infermeter_tokenizer_set(tokenizer, argv[i], argv[i + 1], &error);
    }
    const char *text = argv[2];
    const uint32_t *ids = NULL;
    size_t count = 0;
    ok = ok && infermeter_tokenizer_encode(tokenizer, text, strlen(text), &ids, &count, &error);
    for (size_t i = 0; i < count; i++) {
        printf("%" PRIu32 "%c", ids[i], i + 1 < count ? ' ' : '\n');
    }
    if (!ok) {
        fprintf(stderr, "%s\n", infermeter_error_message(error));
    }
    infermeter_tokenizer_free(tokenizer);
    infermeter_error_free(error);
    return ok ? 0 : 1;
}
