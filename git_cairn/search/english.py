"""What search knows of English. Text in other languages is matched word for word."""

# Plain strings, split when needed: a hook pays for every object that an import builds.
_STOP = """
a about above after again against all also am an and any are aren as at be because been before being below between both
but by can cannot could couldn d did didn do does doesn doing don down during each few for from further had hadn has
hasn have haven having he her here hers herself him himself his how i if in into is isn it its itself just ll m me might
more most must my myself no nor not now of off on once only or other our ours ourselves out over own re s same shall she
should shouldn so some such t than that the their theirs them themselves then there these they this those through to too
under until up us ve very was wasn we were weren what when where which while who whom whose why will with won would
wouldn you your yours yourself yourselves
"""
STOP_WORDS = frozenset(_STOP.split())

# Forms that a suffix stemmer cannot reach, each after its base form.
_IRREGULAR = """
become became,begin began begun,break broke broken,bring brought,build built,buy bought,catch caught,child children,
choose chose chosen,come came,draw drew drawn,drive drove driven,eat ate eaten,feel felt,find found,
forget forgot forgotten,freeze froze frozen,get got gotten,give gave given,go went gone goes,grow grew grown,hang hung,
hide hid hidden,hold held,index indices,keep kept,know knew known,lose lost,make made,mean meant,meet met,
overwrite overwrote overwritten,pay paid,person people,rebuild rebuilt,rewrite rewrote rewritten,run ran,say said,
see saw seen,sell sold,send sent,speak spoke spoken,spend spent,take took taken,teach taught,tell told,think thought,
throw threw thrown,write wrote written
"""
BASE_FORMS = {form: forms[0] for forms in map(str.split, _IRREGULAR.split(",")) for form in forms[1:]}

# Programmers write one and ask for the other.
ABBREVIATIONS = """
app application,arg argument,auth authentication,auth authorization,config configuration,db database,dep dependency,
dev development,dir directory,doc documentation,env environment,js javascript,k8s kubernetes,lib library,
param parameter,perf performance,pkg package,postgres postgresql,prod production,repo repository,spec specification,
ts typescript,var variable
"""

# Words that people say to a coding agent whatever the subject, so that sharing them proves little.
EVERYDAY = """
add ahead already always another anything approach back bad better branch bug build call case change check code commit
continue correct create different doc documentation done else error even every everything example explain fail file find
fine first fix function get give go good great happen help idea implement improve instead issue keep know last let like
line list look make many may maybe method module move much name need never new next nothing ok okay old one open please
possible problem pull push put question really remove request review right run say see seem set show something start
still stop support sure take tell test thank thing think time today try two type update use user value version want way
well work write wrong yes yet
com github html http https org www
"""
