;; `sparse` packs src/ into a jar with this. There is no Java or Clojure to compile.
(def storm-version
  (.trim (slurp (java.io.File. (.getParent (java.io.File. *file*))
                               "src/lupanews/storm/files/version"))))

(defproject lupa "0.1.0"
  :source-paths []
  :resource-paths ["_resources"]
  :target-path "_build"
  :prep-tasks ^:replace []
  :managed-dependencies [[org.apache.storm/storm-clojure ~storm-version
                          :exclusions [org.clojars.bipinprasad/carbonite]]]
  ;; `sparse run` looks for storm-core in `lein deps :tree`. A profile keeps it out of the jar.
  :profiles {:default [:system :user :version-check]
             :version-check {:dependencies [[org.apache.storm/storm-core ~storm-version]]}}
  :jar-exclusions [#"__pycache__"]
  :uberjar-exclusions [#"__pycache__"])
