#include "client/cli/advice.h"

#include "base/status.h"

const char *tc_cli_advice(void)
{
    static const char *const advice[] = {
        [TC_CAUSE_ROLLED_BACK] = (". If the server was restored from a backup, use timecrypt "
                                  "recover; to accept any other loss, timecrypt forget"),
        [TC_CAUSE_STREAM_LOST] =
            (". For another server, use another TIMECRYPT_HOME; after a restore from a backup, "
             "timecrypt recover; to accept any other loss, timecrypt forget"),
        [TC_CAUSE_STREAM_BROKEN] = ". Its owner can run timecrypt repair",
        [TC_CAUSE_NO_IDENTITY] = "; make one with: timecrypt init",
        [TC_CAUSE_OTHER_IDENTITY] = "; move it away, or use another --home",
        [TC_CAUSE_AUTHORITY] = "; --ca names the authority to trust",
        [TC_CAUSE_SERVER_NAME] = "; give --server a name that it lists",
        [TC_CAUSE_NO_COLUMN] = "; timecrypt streams lists the columns",
        [TC_CAUSE_NO_CONTACT] = "; see timecrypt contact --help",
        [TC_CAUSE_NO_GRANT] = "; timecrypt grants lists them",
        [TC_CAUSE_NOT_A_RELAY] = "; its owner can run timecrypt grant STREAM ID --relay",
        [TC_CAUSE_UNSIGNED] = (". The owner, or once it is attested a writer, can check and sign "
                               "its windows with timecrypt attest"),
        [TC_CAUSE_ZONES_DIFFER] = "; choose a zone with --tz",
        [TC_CAUSE_NEEDS_DIGEST] = "; its owner can add a digest with timecrypt digest",
        [TC_CAUSE_EXACT_QUANTILES] = ", or --approx",
        [TC_CAUSE_NO_COHORT] = "; timecrypt cohort list shows yours",
        [TC_CAUSE_COHORT_COLUMN] = "; name its own with --column NAME=YOURS",
        [TC_CAUSE_COHORT_TOO_SMALL] = "; see --minimum",
        [TC_CAUSE_DROPPED] = "; see timecrypt rules",
        [TC_CAUSE_HOME_MOVED] = ". If it is the only one and the newest, use --moved",
        [TC_CAUSE_DATA_DAMAGED] = (". Its operator can salvage or restore the data; timecrypt "
                                   "delete --all gives a stream up"),
        [TC_CAUSE_HOME_DAMAGED] = ". To accept the loss, run timecrypt repair-home",
        [TC_CAUSE_ROTATION_UNFINISHED] = ". Run timecrypt rotate again",
        [TC_CAUSE_NO_GROUP] = "; timecrypt group list shows yours",
    };
    tc_cause cause = tc_last_cause();
    return (size_t)cause < TC_COUNT(advice) && advice[cause] != NULL ? advice[cause] : "";
}
